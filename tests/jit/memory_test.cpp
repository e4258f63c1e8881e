// Each way that generated code reaches memory, at the edges where its quick check must fail.
#include <fmt/core.h>

#include "support/diagnostics.h"
#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

using device::FaultKind;
using testing::AllOf;
using testing::HasSubstr;

constexpr uint32_t kPage = device::PageTable::kPageSize;

// Each leaves a byte offset in r1: contiguous, strided, falling, and one that the compiler cannot see
// through.
constexpr std::pair<const char*, uint32_t (*)(uint32_t)> kPatterns[] = {
    {"shl.b32 r1, tid, 2;", [](uint32_t lane) { return 4 * lane; }},
    {"mul.lo.u32 r1, tid, 132;", [](uint32_t lane) { return 132 * lane; }},
    {"mad.lo.s32 r1, tid, -4, 124;", [](uint32_t lane) { return 124 - 4 * lane; }},
    {"mul.lo.u32 r1, tid, tid; shl.b32 r1, r1, 2;", [](uint32_t lane) { return 4 * lane * lane; }},
};

TEST(Memory, OnlyActiveLanesCanFault) {
  for (const auto& [pattern, offset_of] : kPatterns) {
    const char* indexed =
        "mov.u32 r3, 0; shr.u32 r1, r1, 2; mul.wide.u32 d2, r1, 4; add.u64 d2, data, d2; @p1 ld.global.u32 "
        "r2, [d2]";
    for (const char* access : {indexed, "ld.global.u32 r2, [d1]", "st.global.u32 [d1], r1", "ld.u32 r2, [d1]",
                               "red.global.add.u32 [d1], 1"}) {
      // The lane with the highest offset is the only one past the end of the memory.
      const uint32_t last = offset_of(0) == 0 ? 31 : 0;
      const auto body = [&, highest = offset_of(last)](uint32_t idle) {
        return fmt::format(
            "{} add.u32 r1, r1, {}; cvt.u64.u32 d1, r1; add.u64 d1, d1, data; setp.ne.u32 p1, tid, {};\n @p1 "
            "{}; st.global.u32 [own], r2;",
            pattern, kPage - highest, idle, access);
      };
      EXPECT_NO_THROW(TestKernel(body(last)).words(1, {{1}, {32}})) << pattern << access;
      const device::Failure failure = TestKernel(body(99)).failure({{1}, {32}});
      EXPECT_EQ(failure.kind, FaultKind::IllegalAddress) << pattern << access;
      EXPECT_THAT(failure.message,
                  AllOf(HasSubstr(fmt::format("thread ({},0,0)", last)), HasSubstr("line 11")));
    }
  }
}

TEST(Memory, MisalignedAccessesFaultInEverySpace) {
  for (const auto& [pattern, offset_of] : kPatterns) {
    for (const char* access : {"cvt.u64.u32 d1, r1; add.u64 d1, d1, data; ld.global.u32 r2, [d1 + 2];",
                               "cvt.u64.u32 d1, r1; add.u64 d1, d1, data; st.global.u32 [d1 + 1], r1;",
                               "ld.shared.u32 r2, [r1 + 1026];", "st.local.u16 [r1 + 1], r1;"}) {
      TestKernel kernel(
          fmt::format(".shared .b32 s[2048]; .local .b32 l[2048]; st.shared.u32 [s], 0; st.local.u32 [l], 0; "
                      "{} {} st.global.u32 [own], r2;",
                      pattern, access));
      EXPECT_EQ(kernel.failure({{1}, {32}}).kind, FaultKind::MisalignedAddress) << pattern << access;
    }
  }
}

TEST(Memory, AFaultNamesTheLoadOfAGroupThatIsAtFault) {
  TestKernel kernel(
      fmt::format("ld.global.u32 r1, [own + {}];\n ld.global.u32 r2, [own + {}];\n add.u32 r1, r1, r2; "
                  "st.global.u32 [own], r1;",
                  kPage - 128, kPage - 124));
  EXPECT_THAT(kernel.failure({{1}, {32}}).message, AllOf(HasSubstr("illegal read of 4 bytes"),
                                                         HasSubstr("thread (31,0,0)"), HasSubstr("line 11")));
}

TEST(Memory, AnIndexThatWrapsInOneLaneIsWidenedAsItWrapped) {
  TestKernel kernel(R"(
    st.global.u32 [own + 256], tid;
    add.u32 r1, tid, block; sub.u32 r1, r1, 1; mad.wide.u32 d1, r1, 4, data;
    setp.eq.u32 p1, tid, 0; @!p1 ld.global.u32 r0, [d1 + 256]; st.global.u32 [own], r0;
    @p1 ld.global.u32 r0, [d1];)");
  EXPECT_THAT(kernel.failure({{1}, {32}}).message,
              HasSubstr(fmt::format("{:#x}", kernel.data + uint64_t{4} * UINT32_MAX)));
  EXPECT_EQ(kernel.download<uint32_t>(kernel.data, 32),
            tabulate(32, [](uint32_t lane) { return lane == 0 ? 0 : lane - 1; }));
}

TEST(Memory, APointerIsCheckedAnewOnceItsMemoryHasGone) {
  TestKernel kernel("st.global.u32 [own], tid;");
  EXPECT_EQ(kernel.words(64, {{1}, {64}})[63], 63);
  kernel.release(kernel.data, 1 << 20);
  EXPECT_EQ(kernel.failure({{1}, {64}}).kind, FaultKind::IllegalAddress);
}

// The earlier blocks leave the array's bounds in the window cache.
TEST(Memory, AWalkThroughAnArrayFaultsAtItsVeryEnd) {
  for (const char* access :
       {"ld.global.u32 r1, [own + 4]; st.global.u32 [data], r1;", "st.global.u32 [own + 4], tid;"}) {
    TestKernel kernel(access);
    constexpr uint32_t kBlocks = kPage / 4 / 64;
    EXPECT_NO_THROW(kernel.words(1, {{kBlocks - 1}, {64}}));
    EXPECT_THAT(kernel.failure({{kBlocks}, {64}}).message,
                AllOf(HasSubstr(fmt::format("block ({},0,0)", kBlocks - 1)), HasSubstr("thread (63,0,0)")));
  }
}

TEST(Memory, ARegisterMayHoldAPointerAndThenANumber) {
  TestKernel kernel(
      "cvt.u64.u32 d1, tid; cvta.shared.u64 d2, d1; mul.wide.u32 d2, tid, 3; st.global.u32 [own], d2;");
  EXPECT_EQ(kernel.words(32, {{1}, {32}}), tabulate(32, [](uint32_t lane) { return 3 * lane; }));
}

TEST(Memory, AHostPointerIsNeverFollowed) {
  Harness gpu(".entry k(.param .u64 a) { .reg .b64 d; ld.param.u64 d, [a]; st.u32 [d], 1; }");
  uint32_t on_host = 0;
  EXPECT_THAT(gpu.try_run("k", {}, &on_host).value_or(device::Failure{}).message, HasSubstr("host pointer"));
  EXPECT_EQ(on_host, 0U);
}

TEST(Memory, AllLanesLoadBeforeAnyStores) {
  TestKernel kernel("st.global.u32 [own], tid; ld.global.u32 r1, [own]; st.global.u32 [own + 4], r1;");
  EXPECT_EQ(kernel.words(33, {{1}, {32}}),
            tabulate(33, [](uint32_t word) { return word == 0 ? 0 : word - 1; }));
}

TEST(Memory, SharedAndLocalMemoryEnd) {
  EXPECT_THAT(TestKernel(".shared .b32 s[4]; st.shared.u32 [s + 4096], 1;").failure({}).message,
              HasSubstr("shared memory ends at"));
  EXPECT_THAT(TestKernel(".local .b32 l[4]; st.local.u32 [l + 4096], 1;").failure({}).message,
              HasSubstr("local memory ends at"));
}

TEST(Calls, EndlessRecursionOverflowsTheStack) {
  const device::Failure failure = TestKernel("call f;", ".func f() { call f; }").failure({});
  EXPECT_EQ(failure.kind, FaultKind::StackOverflow);
  EXPECT_THAT(failure.message, AllOf(HasSubstr("cudaLimitStackSize"), HasSubstr("called from")));
}

TEST(Calls, APointerToNoFunctionFaults) {
  EXPECT_EQ(TestKernel("type: .callprototype _ (); call data, type;").failure({}).kind,
            FaultKind::InvalidProgramCounter);
}

TEST(Calls, EachLaneHasItsOwnDynamicStack) {
  TestKernel kernel(R"(
    mad.lo.u32 r1, tid, 8, 8; cvt.u64.u32 d1, r1; alloca.u64 d2, d1; add.u64 d3, d2, d1; st.local.u32 [d3 + -4], tid;
    call clobber; ld.local.u32 r2, [d3 + -4]; st.global.u32 [own], r2;)",
                    ".func clobber() { .local .align 16 .b32 l[4]; st.local.v4.u32 [l], {99, 99, 99, 99}; }");
  EXPECT_EQ(kernel.words(32, {{1}, {32}}), tabulate(32, std::identity()));
}

TEST(Launch, AnUnimplementedInstructionIsRefusedByName) {
  TestKernel kernel("tcgen05.fence::before_thread_sync;");
  EXPECT_THAT([&] { kernel.words(1, {}); },
              testing::ThrowsMessage<Unsupported>(AllOf(HasSubstr("tcgen05"), HasSubstr("line 10"))));
}

}  // namespace
}  // namespace heddle::test
