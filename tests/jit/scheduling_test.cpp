// Independent thread scheduling, and forward progress between warps, blocks and launches.
#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Scheduling, LanesTakeALockInTurn) {
  TestKernel kernel(R"(
    SPIN: atom.global.cas.b32 r1, [data], 0, 1; setp.ne.u32 p1, r1, 0; @p1 bra SPIN;
    ld.volatile.global.u32 r2, [data + 4]; add.u32 r2, r2, 1; st.volatile.global.u32 [data + 4], r2;
    atom.global.exch.b32 r1, [data], 0;)",
                    "", 3);
  EXPECT_THAT(kernel.words(2, {{3}, {70}}), ElementsAre(0, 210));
}

TEST(Scheduling, ALoopOnPlainLoadsStillLetsOtherLanesRun) {
  TestKernel kernel(R"(
    setp.eq.u32 p1, tid, 31; @p1 bra SET;
    WAIT: ld.global.u32 r1, [data]; setp.eq.u32 p2, r1, 0; @p2 bra WAIT;
    SET: st.global.u32 [data], 1; st.global.u32 [own + 4], 1;)");
  EXPECT_THAT(kernel.words(33, {{1}, {32}}), Each(1));
}

TEST(Scheduling, LanesMeetAtDifferentShuffles) {
  TestKernel kernel(R"(
    and.b32 r1, tid, 1; setp.eq.u32 p1, r1, 0; @p1 bra EVEN;
    add.u32 r2, tid, 100; shfl.sync.bfly.b32 r3, r2, 1, 31, -1; st.global.u32 [own], r3; ret;
    EVEN: add.u32 r4, tid, 200; shfl.sync.bfly.b32 r5, r4, 1, 31, -1; st.global.u32 [own], r5;)");
  EXPECT_EQ(kernel.words(32, {{1}, {32}}),
            tabulate(32, [](uint32_t lane) { return (lane ^ 1) + (lane % 2 == 0 ? 100 : 200); }));
}

TEST(Scheduling, LanesBringAnOperationsResultToAMeeting) {
  TestKernel kernel(R"(
    st.global.u32 [own], tid; and.b32 r1, tid, 1; setp.eq.u32 p1, r1, 0; @p1 bra EVEN;
    atom.global.add.u32 r2, [own], 0; shfl.sync.bfly.b32 r3, r2, 1, 31, -1; st.global.u32 [own], r3; ret;
    EVEN: atom.global.add.u32 r4, [own], 0; shfl.sync.bfly.b32 r5, r4, 1, 31, -1; st.global.u32 [own], r5;)");
  EXPECT_EQ(kernel.words(32, {{1}, {32}}), tabulate(32, [](uint32_t lane) { return lane ^ 1; }));
}

TEST(Scheduling, SplitsMergeAgainAfterAWarpBarrier) {
  TestKernel kernel(R"(
    setp.ne.u32 p1, tid, 0; @p1 bra LATER;
    WAIT: ld.volatile.global.u32 r1, [data + 512]; setp.eq.u32 p2, r1, 0; @p2 bra WAIT;
    LATER: st.volatile.global.u32 [data + 512], 1; bar.warp.sync -1;
    activemask.b32 r2; st.global.u32 [own], r2;)");
  EXPECT_THAT(kernel.words(32, {{1}, {32}}), Each(0xffffffff));
}

TEST(Scheduling, LanesThatExitInACalleeDoNotReturn) {
  TestKernel kernel("call leave, (tid); bar.sync 0; st.global.u32 [own], 1;",
                    ".func leave(.reg .b32 x) { .reg .pred p; setp.lt.u32 p, x, 5; @p exit; }");
  EXPECT_EQ(kernel.words(40, {{1}, {40}}), tabulate(40, [](uint32_t thread) { return thread >= 5; }));
}

TEST(Scheduling, JumpTablesSendEachLaneItsOwnWay) {
  TestKernel kernel(R"(
    targets: .branchtargets A, B, B, C, A;
    rem.u32 r1, tid, 5; brx.idx r1, targets;
    A: add.u32 r0, r0, 1; B: add.u32 r0, r0, 1; C: st.global.u32 [own], r0;)");
  EXPECT_THAT(kernel.words(7, {{1}, {7}}), ElementsAre(2, 1, 1, 0, 2, 2, 1));
}

constexpr const char* kGridBarrier = R"(
  setp.ne.u32 p1, tid, 0; @p1 bra DONE; mov.u32 r2, %nctaid.x; red.global.add.u32 [data], 1;
  WAIT: ld.acquire.gpu.u32 r1, [data]; setp.lt.u32 p2, r1, r2; @p2 bra WAIT;
  DONE: bar.sync 0; red.global.add.u32 [data + 4], 1;)";

TEST(Scheduling, AllTheResidentBlocksCanWaitForEachOther) {
  for (const unsigned workers : {1, 5}) {
    EXPECT_THAT(TestKernel(kGridBarrier, "", workers).words(2, {{132}, {40}}), ElementsAre(132, 132 * 40));
  }
}

TEST(Scheduling, EachBlockCanWaitForTheOneBefore) {
  TestKernel kernel(R"(
    WAIT: ld.volatile.global.u32 r1, [data]; setp.ne.u32 p1, r1, block; @p1 bra WAIT;
    add.u32 r1, r1, 1; st.volatile.global.u32 [data], r1;)",
                    "", 4);
  EXPECT_THAT(kernel.words(1, {{3000}, {1}}), ElementsAre(3000));
}

TEST(Scheduling, AKernelCanWaitForALaterLaunch) {
  TestKernel kernel(
      "WAIT: ld.volatile.global.u32 r1, [data]; setp.eq.u32 p1, r1, 0; @p1 bra WAIT;",
      ".entry set(.param .u64 flag) { .reg .b64 a; ld.param.u64 a, [flag]; st.global.u32 [a], 1; }");
  auto waiting = kernel.start("k", {{500}, {32}}, kernel.data);
  kernel.run("set", {}, kernel.data);
  EXPECT_FALSE(waiting.get().has_value());
}

TEST(Scheduling, AFaultStopsBlocksThatWouldNeverEnd) {
  TestKernel kernel("setp.eq.u32 p1, block, 1; @p1 trap; FOREVER: bra FOREVER;", "", 2);
  EXPECT_EQ(kernel.failure({{4}, {32}}).kind, device::FaultKind::Trap);
}

TEST(Scheduling, ADeadlockSaysWhoWaitsWhere) {
  const device::Failure failure =
      TestKernel("setp.lt.u32 p1, tid, 32; @p1 bar.sync 1;\n @!p1 bar.sync 2;").failure({{1}, {64}});
  EXPECT_EQ(failure.kind, device::FaultKind::Deadlock);
  EXPECT_THAT(failure.message, AllOf(HasSubstr("warp 0, lanes 0xffffffff, waits for a barrier at line 10"),
                                     HasSubstr("warp 1, lanes 0xffffffff, waits for a barrier at line 11")));
}

}  // namespace
}  // namespace heddle::test
