// Lists as nvcc unrolls them: a loop of four steps, with one for the remainder before or after it. The JIT
// guesses at the remainder, so these also hold what only looks like one.
#include <fmt/core.h>

#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

constexpr uint32_t kThreads = 70;
constexpr uint32_t kPitch = 16;
constexpr uint32_t kWords = kPitch * kThreads;
constexpr LaunchShape kShape{{1}, {kThreads}};

uint32_t length_of(uint32_t thread) { return thread * 5 % 13; }
uint32_t index_at(uint32_t at) { return (7 * at + 3) % kWords; }
uint32_t weight_at(uint32_t at) { return at % 251; }
uint32_t entry_at(uint32_t index) { return index * index; }

uint32_t sum_of(uint32_t thread, uint32_t sum) {
  for (uint32_t at = kPitch * thread; at < kPitch * thread + length_of(thread); ++at)
    sum = 5 * sum + weight_at(at) * entry_at(index_at(at));
  return sum;
}
uint32_t expected_of(uint32_t thread) { return sum_of(thread, thread); }

struct Form {
  bool is_remainder_first = true;
  const char* count = "and.b32 r2, r1, 3; setp.eq.u32 p1, r2, 0;";
  const char* next = "add.s32 r2, r2, -1; setp.ne.s32 p1, r2, 0; @p1 bra ONE;";
  unsigned weight_bytes = 4;
};

constexpr Form kForms[] = {
    {},
    {.is_remainder_first = false},
    {.weight_bytes = 8},
    {.count = "and.b32 r6, r1, 3; setp.eq.u32 p1, r6, 0; neg.s32 r2, r6;",
     .next = "add.s32 r2, r2, 1; setp.ne.s32 p1, r2, 0; @p1 bra ONE;"},
    {.next = "sub.s32 r2, r2, 1; setp.eq.s32 p1, r2, 0; @!p1 bra ONE;"},
    // Up to seven turns, where the mask suggests three.
    {.count = "and.b32 r2, r1, 3; and.b32 r6, r1, 4; add.u32 r2, r2, r6; setp.eq.u32 p1, r2, 0;"},
    {.count = "and.b32 r2, r1, 3; setp.eq.u32 p1, r2, 0; add.u32 r2, r2, 1;",
     .next = "add.s32 r2, r2, -1; setp.ne.s32 p1, r2, 1; @p1 bra ONE;"},
};

// Indices are at d3, weights at d4 and the table at d5. A thread's list is r1 long and goes from r8 to r9.
class ListKernel : public TestKernel {
 public:
  explicit ListKernel(const Form& form, const std::string& before = "", const std::string& after = "")
      : TestKernel(fmt::format(R"(
          add.u64 d3, data, 65536; add.u64 d4, data, 131072; add.u64 d5, data, 196608;
          mul.lo.u32 r1, tid, 5; rem.u32 r1, r1, 13; mov.u32 r0, tid;
          ld.global.u32 r8, [own + 4096]; mad.lo.u32 r8, tid, {}, r8;  // adds 0, so that the JIT sees no pattern
          setp.eq.u32 p2, tid, 41;
          {}
          add.u32 r9, r8, r1; setp.eq.u32 p1, r1, 0; @p1 bra DONE;
          {}
          DONE: {} st.global.u32 [own], r0;)",
                               kPitch, before, loops(form), after)) {
    // What lies beyond a list's end is no index at all in every other thread.
    write(65536, tabulate(kWords, [](uint32_t at) {
            const bool is_beyond = at % kPitch >= length_of(at / kPitch);
            return is_beyond && at / kPitch % 2 == 0 ? 100'000'000 : index_at(at);
          }));
    const uint32_t words = form.weight_bytes / 4;
    write(131072, tabulate(kWords * words, [&](uint32_t word) { return weight_at(word / words); }));
    write(196608, tabulate(kWords, entry_at));
  }

  void write(uint64_t offset, const std::vector<uint32_t>& words) {
    std::ranges::copy(std::as_bytes(std::span(words)), bytes(data + offset, 0).data());
  }

 private:
  static std::string steps(const Form& form, unsigned count) {
    std::string text;
    for (unsigned step = 0; step < count; ++step) {
      text += fmt::format(
          "ld.global.u32 r3, [d1 + {}]; mul.wide.s32 d6, r3, 4; add.u64 d6, d5, d6; ld.global.u32 r4, [d6];"
          "ld.global.u32 r5, [d2 + {}]; mul.lo.u32 r4, r4, r5; mad.lo.u32 r0, r0, 5, r4;",
          4 * step, form.weight_bytes * step);
    }
    return text + fmt::format("add.u64 d1, d1, {}; add.u64 d2, d2, {}; add.u32 r8, r8, {};", 4 * count,
                              form.weight_bytes * count, count);
  }

  static std::string loops(const Form& form) {
    const std::string start =
        fmt::format("mul.wide.s32 d7, r8, 4; add.u64 d1, d3, d7; {} add.u64 d2, d4, d7;",
                    form.weight_bytes == 8 ? "mul.wide.s32 d7, r8, 8;" : "");
    const std::string remainder =
        fmt::format("{} @p1 bra NONE; {} ONE: {} {} NONE:", form.count, start, steps(form, 1), form.next);
    const std::string unrolled = fmt::format(
        "sub.u32 r7, r9, r8; setp.lt.u32 p1, r7, 4; @p1 bra FEW; {} sub.u32 r7, r9, 3;"
        "FOUR: {} setp.lt.s32 p1, r8, r7; @p1 bra FOUR; FEW:",
        start, steps(form, 4));
    return form.is_remainder_first ? remainder + unrolled : unrolled + remainder;
  }
};

TEST(UnrolledLists, EachLaneTakesItsOwnStepsInOrderAndNoMore) {
  for (const Form& form : kForms)
    EXPECT_EQ(ListKernel(form).words(kThreads, kShape), tabulate(kThreads, expected_of)) << &form - kForms;
}

TEST(UnrolledLists, ALaneThatSkipsItsRemainderTakesNoneOfIt) {
  const Form form{.is_remainder_first = false, .count = "and.b32 r2, r1, 3; setp.le.u32 p1, r2, 1;"};
  EXPECT_EQ(ListKernel(form, "", "sub.u32 r0, r9, r8;").words(kThreads, kShape),
            tabulate(kThreads, [](uint32_t thread) { return length_of(thread) % 4 == 1 ? 1 : 0; }));
}

TEST(UnrolledLists, EachLaneLeavesWithItsOwnPosition) {
  for (const Form& form : kForms) {
    EXPECT_EQ(ListKernel(form, "", "mov.u32 r0, r8;").words(kThreads, kShape),
              tabulate(kThreads, [](uint32_t thread) { return kPitch * thread + length_of(thread); }))
        << &form - kForms;
  }
}

TEST(UnrolledLists, LanesThatWaitElsewhereKeepTheirValues) {
  for (const Form& form : kForms) {
    ListKernel lists(form, "rem.u32 r3, tid, 3; setp.eq.u32 p3, r3, 0; @p3 bra OTHER;",
                     "bra END; OTHER: ld.global.u32 r3, [d5 + 8]; add.u32 r0, r0, r3; END:");
    EXPECT_EQ(lists.words(kThreads, kShape), tabulate(kThreads,
                                                      [](uint32_t thread) {
                                                        return thread % 3 == 0 ? thread + entry_at(2)
                                                                               : expected_of(thread);
                                                      }))
        << &form - kForms;
  }
}

TEST(UnrolledLists, MayBeWalkedAgainInAnOuterLoop) {
  for (const Form& form : kForms) {
    ListKernel lists(form, "mov.u64 d8, 0; add.u32 r8, r8, r1; AGAIN: sub.u32 r8, r8, r1;",
                     "add.u64 d8, d8, 1; setp.lt.u64 p3, d8, 3; @p3 bra AGAIN;");
    EXPECT_EQ(lists.words(kThreads, kShape),
              tabulate(kThreads,
                       [](uint32_t thread) { return sum_of(thread, sum_of(thread, expected_of(thread))); }))
        << &form - kForms;
  }
}

TEST(UnrolledLists, MayLieBelowTheirArrays) {
  const std::string shift = "add.u64 d3, d3, 2048; add.u64 d4, d4, 2048; sub.u32 r8, r8, 512;";
  EXPECT_EQ(ListKernel({}, shift).words(kThreads, kShape), tabulate(kThreads, expected_of));
}

void expect_fault(ListKernel& lists, device::FaultKind kind) {
  const device::Failure failure = lists.failure(kShape);
  EXPECT_EQ(failure.kind, kind);
  EXPECT_THAT(failure.message, HasSubstr("thread (41,0,0)"));
}

TEST(UnrolledLists, ABadIndexFaultsInEitherLoop) {
  for (const Form& form : std::span(kForms).first(2)) {
    for (uint32_t step = 0; step < length_of(41); ++step) {
      ListKernel lists(form);
      lists.write(65536 + uint64_t{4} * (41 * kPitch + step), std::vector{100'000'000U});
      expect_fault(lists, device::FaultKind::IllegalAddress);
    }
  }
}

// The memory ends with its 2 MiB page, and thread 41 has the last list.
TEST(UnrolledLists, EitherOfTwoThatGoSideBySideMayEndWithTheMemory) {
  for (const Form& form : std::span(kForms).first(2)) {
    for (const char* array : {"d3", "d4"}) {
      ListKernel lists(form, fmt::format("ld.global.u64 d9, [data + 8192]; add.u64 {}, data, d9;"
                                         "setp.gt.u32 p3, tid, 41; @p3 mov.u32 r1, 0;",
                                         array));
      for (uint32_t inside = 0; inside <= length_of(41); ++inside) {
        lists.write(8192, {(2 << 20) - 4 * (41 * kPitch + inside)});
        if (inside < length_of(41)) {
          expect_fault(lists, device::FaultKind::IllegalAddress);
        } else {
          EXPECT_FALSE(lists.try_run("k", kShape, lists.data).has_value());
        }
      }
    }
  }
}

TEST(UnrolledLists, AMisalignedArrayFaults) {
  ListKernel lists({}, "add.u64 d4, d4, 2; @!p2 mov.u32 r1, 0;");
  expect_fault(lists, device::FaultKind::MisalignedAddress);
}

}  // namespace
}  // namespace heddle::test
