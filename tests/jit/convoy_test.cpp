// Generated code goes from warp to warp and from block to block by itself. These cut that short.
#include <fmt/core.h>

#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Convoy, EveryBlockOfAGridRunsOnce) {
  for (const unsigned workers : {1U, 3U}) {
    TestKernel kernel(R"(
      mov.u32 r1, %ctaid.y; mov.u32 r2, %ctaid.z; mad.lo.u32 r1, r2, 5, r1; mad.lo.u32 r1, r1, 37, block;
      mad.wide.u32 d1, r1, 4, data; red.global.add.u32 [d1], 1; bar.sync 0; red.global.add.u32 [d1], 100;)",
                      "", workers);
    EXPECT_EQ(kernel.words(556, {{37, 5, 3}, {70}}),
              tabulate(556, [](uint32_t i) { return i < 555 ? 7070 : 0; }));
  }
}

// With no barrier or loop, the warps of a 2-D grid are taken by row.
constexpr const char* kPlaceInGrid = R"(
  mov.u32 r1, %ntid.x; mad.lo.u32 r2, block, r1, tid; mov.u32 r3, %nctaid.x; mul.lo.u32 r3, r3, r1;
  mov.u32 r4, %ctaid.y; mov.u32 r5, %ntid.y; mov.u32 r6, %tid.y; mad.lo.u32 r4, r4, r5, r6;
  mad.lo.u32 r0, r4, r3, r2; mad.wide.u32 d1, r0, 4, data;)";

TEST(Convoy, TakenByRowEveryThreadRunsOnce) {
  for (const device::Dim3 block : {device::Dim3{32, 4}, {16, 5}, {8, 8}, {64, 2}}) {
    TestKernel kernel(std::string(kPlaceInGrid) + R"(
      setp.eq.u32 p1, r2, 77; @p1 exit; ld.global.u32 r7, [d1]; add.u32 r7, r7, r0; st.global.u32 [d1], r7;)",
                      "", 2);
    const uint32_t width = 41 * block.x;
    const uint32_t threads = width * 7 * block.y;
    for (int launch = 0; launch < 2; ++launch) kernel.run("k", {{41, 7}, block}, kernel.data);
    EXPECT_EQ(kernel.words(threads + 64, {{41, 7}, block}),
              tabulate(threads + 64, [&](uint32_t i) { return i < threads && i % width != 77 ? 3 * i : 0; }));
  }
}

TEST(Convoy, TakenByRowAFaultNamesItsOwnBlockAndThread) {
  TestKernel kernel(std::string(kPlaceInGrid) +
                    "setp.eq.u32 p1, r0, 14 * 1312 + 1000; @p1 st.global.u32 [d1 + 1], r0;");
  EXPECT_THAT(kernel.failure({{41, 7}, {32, 4}}).message,
              AllOf(HasSubstr("block (31,3,0)"), HasSubstr("thread (8,2,0)")));
}

TEST(Convoy, AFaultNamesItsOwnBlockAndThread) {
  TestKernel kernel(R"(bar.sync 0; mad.lo.u32 r1, block, 128, tid; setp.eq.u32 p1, r1, 7013;
                       @p1 st.global.u32 [own + 1], r1; bar.sync 0;)");
  EXPECT_THAT(kernel.failure({{100}, {128}}).message,
              AllOf(HasSubstr("block (54,0,0)"), HasSubstr("thread (101,0,0)")));
}

// The warps of a block take such a loop's turns together, until some have no more and go on to the barrier.
TEST(Convoy, WarpsLeaveAGridStrideLoopAtDifferentTurnsAndMeetAtTheBarrier) {
  constexpr uint32_t kStride = 5 * 128;
  for (const uint32_t count :
       {0U, 32U, 3 * kStride, 3 * kStride + 160, 3 * kStride + 250, 200'000 * kStride + 64}) {
    TestKernel kernel(fmt::format(R"(
      .shared .b32 sum; setp.eq.u32 p1, tid, 0; @p1 st.shared.u32 [sum], 0; bar.sync 0;
      mov.u32 r1, %nctaid.x; mov.u32 r2, %ntid.x; mul.lo.u32 r3, r1, r2; mad.lo.u32 r4, block, r2, tid;
      setp.ge.u32 p1, r4, {0}; @p1 bra DONE;
      TURN: ld.global.u32 r5, [own + 8192]; add.u32 r0, r0, r5; add.u32 r0, r0, 1;
      add.u32 r4, r4, r3; setp.lt.u32 p1, r4, {0}; @p1 bra TURN;
      DONE: red.shared.add.u32 [sum], r0; bar.sync 0; ld.shared.u32 r0, [sum]; st.global.u32 [own], r0; bar.sync 0;)",
                                  count));
    EXPECT_EQ(kernel.words(kStride, {{5}, {128}}),
              tabulate(kStride,
                       [&](uint32_t i) {
                         return count / kStride * 128 +
                                std::min(count % kStride - std::min(count % kStride, i / 128 * 128), 128U);
                       }))
        << count;
  }
}

// In block b, warp b % 4 runs out of fuel in round b % 3, and warp 3 exits after the first barrier.
TEST(Convoy, AWarpThatIsPreemptedStillMeetsTheOthersAtTheirBarriers) {
  TestKernel kernel(R"(
    .shared .b32 count; setp.eq.u32 p1, tid, 0; @p1 st.shared.u32 [count], 0; shr.u32 r1, tid, 5; mov.u32 r2, 0;
    ROUND: and.b32 r3, block, 3; rem.u32 r4, block, 3; setp.eq.u32 p1, r1, r3; setp.eq.and.u32 p1, r2, r4, p1;
    selp.u32 r5, 200000, 1, p1;
    SPIN: sub.u32 r5, r5, 1; setp.ne.u32 p2, r5, 0; @p2 bra SPIN;
    red.shared.add.u32 [count], 1; bar.sync 0; setp.eq.u32 p3, r1, 3; @p3 exit;
    ld.shared.u32 r6, [count]; mad.lo.u32 r0, r0, 1000, r6; bar.sync 0;
    add.u32 r2, r2, 1; setp.lt.u32 p2, r2, 3; @p2 bra ROUND;
    st.global.u32 [own], r0;)");
  constexpr uint32_t kThreads = 24 * 128;
  EXPECT_EQ(kernel.words(kThreads, {{24}, {128}}),
            tabulate(kThreads, [](uint32_t i) { return i % 128 < 96 ? 128'224'320 : 0; }));
}

}  // namespace
}  // namespace heddle::test
