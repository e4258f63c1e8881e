// A kernel starts as a draft, and its final code takes over once it is hot.
#include <thread>

#include "device/routine.h"
#include "support/diagnostics.h"
#include "tests/jit/kernel_fixture.h"
#include "tests/scratch.h"

namespace heddle::test {
namespace {

constexpr auto kLongTime = std::chrono::hours(1);

class Tiers : public testing::Test {
 protected:
  static std::shared_ptr<device::Kernel> compiled(TestKernel& kernel) {
    return kernel.program().kernel(0, {64}, false);
  }
  static device::Routine::Code* code_of(TestKernel& kernel) { return compiled(kernel)->entry->code; }

  // Runs `before`, waits in a loop while the code is replaced, and stores r0 after `after`.
  static std::vector<uint32_t> across_replacement(const std::string& before, const std::string& after) {
    TestKernel kernel(before + R"(
      st.volatile.global.u32 [data + 1024], 1;
      WAIT: ld.volatile.global.u32 r9, [data + 1028]; setp.eq.u32 p9, r9, 0; @p9 bra WAIT;)" +
                      after + "st.global.u32 [own], r0;");
    auto* words = reinterpret_cast<uint32_t*>(kernel.bytes(kernel.data, 2048).data());
    auto* const draft = code_of(kernel);
    auto finished = kernel.start("k", {{1}, {64}}, kernel.data);
    while (std::atomic_ref(words[256]) == 0) std::this_thread::yield();
    compiled(kernel)->note_time(kLongTime);
    while (code_of(kernel) == draft) std::this_thread::yield();  // the worker may have begun to compile it
    std::atomic_ref(words[257]).store(1);
    EXPECT_FALSE(finished.get().has_value());
    return kernel.download<uint32_t>(kernel.data, 64);
  }

 private:
  ScratchFolder folder_;
  ScopedVariable cache_{"HEDDLE_CACHE_DIR", folder_.path()};
  ScopedVariable choice_{"HEDDLE_OPTIMIZE", "hot"};
};

TEST_F(Tiers, TheFinalCodeResumesAWarpThatNeverDiverges) {
  EXPECT_EQ(across_replacement("atom.global.add.u32 r0, [own], 7; mad.lo.u32 r0, tid, 3, r0; bar.sync 0;",
                               "bar.sync 0; add.u32 r0, r0, 1;"),
            tabulate(64, [](uint32_t i) { return 3 * i + 1; }));
}

TEST_F(Tiers, TheFinalCodeResumesAWarpWithLanesWaitingElsewhere) {
  EXPECT_EQ(
      across_replacement("mul.lo.u32 r0, tid, tid; and.b32 r1, tid, 1; setp.eq.u32 p1, r1, 0; @p1 bra EVEN;",
                         "add.u32 r0, r0, 1000; EVEN: bar.sync 0;"),
      tabulate(64, [](uint32_t i) { return i * i + i % 2 * 1000; }));
}

TEST_F(Tiers, AKernelThatHasBeenHotStartsWithItsFinalCode) {
  const std::string body = "st.global.u32 [own], 12345;";
  TestKernel first(body);
  auto* const draft = code_of(first);
  compiled(first)->note_time(std::chrono::microseconds(1));
  EXPECT_EQ(code_of(first), draft);
  compiled(first)->note_time(kLongTime);
  EXPECT_NE(code_of(first), draft);

  TestKernel second(body);
  EXPECT_EQ(code_of(second), code_of(first));
  const ScopedVariable never("HEDDLE_OPTIMIZE", "never");
  TestKernel third(body);
  compiled(third)->note_time(kLongTime);
  EXPECT_EQ(code_of(third), draft);
}

TEST_F(Tiers, AnUnknownChoiceIsRefused) {
  const ScopedVariable choice("HEDDLE_OPTIMIZE", "3");
  TestKernel kernel("");
  EXPECT_EQ(message_of<Error>([&] { compiled(kernel); }),
            "HEDDLE_OPTIMIZE must be hot, always or never, not `3`");
}

}  // namespace
}  // namespace heddle::test
