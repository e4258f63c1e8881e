#include "tests/check_kernels/kernel/fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

const Kinds kRace = {Kind::Race};
const Kinds kNone;

// Each thread writes its own word, and then reads that of the thread `distance` away.
std::string swapping(const std::string& between, unsigned distance, const std::string& order = "") {
  return "st" + order + ".shared.u32 [mine], tid;\n" + between + "\nxor.b32 r1, tid, " +
         std::to_string(distance) + "; mov.u32 r2, tile; mad.lo.u32 r2, r1, 4, r2; ld" + order +
         ".shared.u32 r3, [r2];";
}

TEST(Races, NeedABarrierBetweenWarps) {
  const report::Finding race = finding_in(swapping("", 32));
  EXPECT_EQ(race.summary, "two threads touch `tile` with nothing ordering them");
  EXPECT_EQ(race.places.at(0).actor, "block 0 thread 0");
  EXPECT_EQ(race.places.at(1).actor, "block 0 thread 32");
  EXPECT_THAT(race.advice, HasSubstr("__syncthreads()"));
  EXPECT_EQ(kinds_in(swapping("bar.warp.sync -1;", 32)), kRace);
  EXPECT_EQ(kinds_in(swapping("bar.sync 0;", 32)), kNone);
}

TEST(Races, NeedASyncwarpThatNamesBothLanes) {
  EXPECT_THAT(finding_in(swapping("", 1)).advice, HasSubstr("__syncwarp()"));
  EXPECT_THAT(finding_in(swapping("", 1, ".volatile")).advice, HasSubstr("Volta"));
  EXPECT_EQ(kinds_in(swapping("bar.warp.sync -1;", 1)), kNone);
  const std::string by_halves = "and.b32 r4, tid, 16; shl.b32 r4, 0xffff, r4; bar.warp.sync r4;";
  EXPECT_EQ(kinds_in(swapping(by_halves, 8)), kNone);
  EXPECT_EQ(kinds_in(swapping(by_halves, 16)), kRace);
}

TEST(Races, AShuffleOrdersEarlierReadsButNoWrites) {
  const std::string shuffle = "shfl.sync.idx.b32 r5, tid, 0, 31, -1;";
  EXPECT_EQ(kinds_in(swapping(shuffle, 1)), kRace);
  EXPECT_EQ(kinds_in(swapping("bar.sync 0;", 1) + "\nst.shared.u32 [mine], 0;"), kRace);
  EXPECT_EQ(kinds_in(swapping("bar.sync 0;", 1) + shuffle + "\nst.shared.u32 [mine], 0;"), kNone);
}

TEST(Races, NamedBarriersOrderOnlyTheirOwnWarps) {
  const std::string in_pairs = "shr.u32 r4, tid, 6; add.u32 r4, r4, 1; bar.sync r4, 64;";
  EXPECT_EQ(kinds_in(swapping(in_pairs, 32), 128), kNone);
  EXPECT_EQ(kinds_in(swapping(in_pairs, 64), 128), kRace);
}

TEST(Races, AWriterIsComparedWithReadersOtherThanItself) {
  const std::string all_read = "ld.global.u32 r1, [data];";
  EXPECT_EQ(kinds_in(all_read + "setp.eq.u32 p0, tid, 63;\n @p0 st.global.u32 [data], tid;"), kRace);
  EXPECT_EQ(kinds_in(all_read + "setp.eq.u32 p0, tid, 0;\n @p0 st.global.u32 [data], tid;", 32), kRace);
  const std::string last_writes =
      "bar.sync 0; mad.lo.u32 r2, block, 64, tid; setp.eq.u32 p0, r2, 448;\n @p0 st.global.u32 [data], tid;";
  EXPECT_THAT(finding_in(all_read + last_writes, 64, 8).advice, HasSubstr("Blocks run in no order"));
}

TEST(Races, AWriteEndsTheSparingOfReads) {
  const auto places_found = [&](const std::string& who, const std::string& space, const std::string& address,
                                const LaunchShape& shape) {
    CheckedKernel kernel(
        who + "setp.eq.u32 p0, r4, 2; setp.eq.u32 p1, r4, 3; @p0 st." + space + ".u32 [" + address +
        "], r4;\n"
        "@!p1 ld." +
        space + ".u32 r1, [" + address + "];\n @p1 ld." + space + ".u32 r1, [" + address + "];");
    return kernel.kinds(shape);
  };
  // The third writes: it races with the two readers before it, and with the fourth's own read.
  EXPECT_EQ(places_found("mov.u32 r4, block;", "global", "data", {{4}, {1}}), Kinds(2, Kind::Race));
  EXPECT_EQ(places_found("shr.u32 r4, tid, 5;", "shared", "tile", {{1}, {128}}), Kinds(2, Kind::Race));
}

TEST(Races, BytesOfOneWordAreApart) {
  const std::string own_byte = "cvt.u64.u32 d1, r1; add.u64 d1, d1, data; st.global.u8 [d1], tid;";
  EXPECT_EQ(kinds_in("mad.lo.u32 r1, tid, 4, block;" + own_byte, 64, 4), kNone);
  EXPECT_EQ(kinds_in("mad.lo.u32 r1, block, 63, tid;" + own_byte, 63, 4), kNone);
  EXPECT_EQ(kinds_in("mad.lo.u32 r1, block, 62, tid;" + own_byte, 63, 4), kRace);
}

TEST(Races, StoresOfOneConstantAreHarmless) {
  EXPECT_EQ(kinds_in("st.global.u32 [data], 1;", 64, 4), kNone);
  EXPECT_EQ(kinds_in("st.global.u32 [data], block;", 32, 1), kNone);
  EXPECT_EQ(kinds_in("st.global.u32 [data], block;", 32, 2), kRace);
  EXPECT_EQ(kinds_in("st.global.u32 [data], tid;", 32, 1), kRace);
}

TEST(Races, AtomicsMeetOnlyWithinTheirScope) {
  EXPECT_EQ(kinds_in("red.global.add.u32 [data], 1;", 64, 4), kNone);
  EXPECT_EQ(kinds_in("red.cta.global.add.u32 [data], 1;", 64, 1), kNone);
  EXPECT_THAT(finding_in("red.cta.global.add.u32 [data], 1;", 64, 2).advice, HasSubstr("block scope"));
  EXPECT_EQ(kinds_in("red.global.add.u32 [data], 1;\n ld.global.u32 r1, [data];"), kRace);
}

TEST(Races, ACompareAndSwapLoopMayStartWithAPlainRead) {
  EXPECT_EQ(kinds_in("ld.global.u32 r1, [data]; again: mov.u32 r2, r1; add.u32 r3, r2, 1;"
                     "atom.global.cas.b32 r1, [data], r2, r3; setp.ne.u32 p0, r1, r2; @p0 bra again;",
                     64, 2),
            kNone);
}

// Raises the first word to r2.
std::string raising() {
  return "ld.volatile.global.u32 r1, [data]; setp.ge.u32 p0, r1, r2; @p0 ret;\n"
         "st.volatile.global.u32 [data], r2;";
}

TEST(Races, AVolatileMaximumIsNoFlagEvenIfTheLargestComesFirst) {
  EXPECT_THAT(kinds_in("add.u32 r2, block, 1;" + raising(), 1, 2), testing::Contains(Kind::Race));
  EXPECT_EQ(kinds_in("sub.u32 r2, 2, block;" + raising(), 1, 2), kRace);
}

TEST(Races, AVolatileMaximumMayBeLookedAtBeforeItsLockIsTaken) {
  EXPECT_EQ(kinds_in(R"(
      add.u32 r2, block, 1;
      ld.volatile.global.u32 r1, [data]; setp.ge.u32 p0, r1, r2; @p0 ret;
      lock: atom.global.cas.b32 r3, [data+256], 0, 1; setp.ne.u32 p1, r3, 0; @p1 bra lock;
      membar.gl;
      ld.volatile.global.u32 r4, [data]; setp.ge.u32 p0, r4, r2; @p0 bra unlock;
      st.volatile.global.u32 [data], r2;
      unlock: membar.gl; atom.global.exch.b32 r5, [data+256], 0;)",
                     1, 4),
            kNone);
}

// Block 0 passes a word to block 1.
std::string message(const std::string& release, const std::string& acquire) {
  return "setp.ne.u32 p0, block, 0; @p0 bra reader;\n st.global.u32 [data+256], tid;\n" + release +
         "; ret;\n reader:" + acquire + ";\n ld.global.u32 r2, [data+256];";
}

std::string poll(const std::string& load) { return load + "; setp.eq.u32 p1, r1, 0; @p1 bra reader"; }

TEST(Races, AFlagNeedsAFenceOfEnoughScopeOnBothSides) {
  const std::string set = "st.volatile.global.u32 [data], 1";
  const std::string wait = poll("ld.volatile.global.u32 r1, [data]");
  EXPECT_EQ(kinds_in(message("membar.gl;" + set, wait + "; membar.gl"), 1, 2), kNone);
  EXPECT_EQ(kinds_in(message(set, wait + "; membar.gl"), 1, 2), kRace);
  EXPECT_EQ(kinds_in(message("membar.cta;" + set, wait + "; membar.gl"), 1, 2), kRace);
  EXPECT_EQ(kinds_in(message("membar.gl;" + set, wait + "; membar.cta"), 1, 2), kRace);
  EXPECT_THAT(finding_in(message("membar.gl;" + set, wait), 1, 2).advice, HasSubstr("saw the flag"));
}

TEST(Races, ReleaseAndAcquireNeedNoFence) {
  const std::string acquire = poll("ld.acquire.gpu.global.u32 r1, [data]");
  EXPECT_EQ(kinds_in(message("st.release.gpu.global.u32 [data], 1", acquire), 1, 2), kNone);
  EXPECT_EQ(kinds_in(message("st.relaxed.gpu.global.u32 [data], 1", acquire), 1, 2), kRace);
}

TEST(Races, TheLastBlockSeesAllAndMayResetTheCounter) {
  CheckedKernel kernel(R"(
      st.global.u32 [own+256], tid; membar.gl; bar.sync 0;
      setp.ne.u32 p0, tid, 0; @p0 ret;
      atom.global.add.u32 r1, [data], 1; setp.ne.u32 p0, r1, 199; @p0 ret;
      membar.gl; st.global.u32 [data], 0; mov.u64 d1, data;
      again: ld.global.u32 r2, [d1+256]; add.u64 d1, d1, 4; setp.le.u64 p0, d1, own; @p0 bra again;)",
                       "", 4);
  EXPECT_EQ(kernel.kinds({{200}, {64}}), kNone);
  EXPECT_EQ(kernel.kinds({{200}, {64}}), kNone);
}

TEST(Races, ALockWithNoFenceAfterItIsFoundInEitherOrder) {
  const auto locked = [](unsigned unfenced_block) {
    return "spin: atom.global.cas.b32 r1, [data], 0, 1; setp.ne.u32 p0, r1, 0; @p0 bra spin;"
           "setp.ne.u32 p1, block, " +
           std::to_string(unfenced_block) +
           "; @p1 membar.gl;\n"
           "st.volatile.global.u32 [data+256], block; membar.gl; atom.global.exch.b32 r2, [data], 0;";
  };
  EXPECT_EQ(kinds_in(locked(0), 1, 2), kRace);
  EXPECT_EQ(kinds_in(locked(1), 1, 2), kRace);
  EXPECT_EQ(kinds_in(locked(2), 1, 2), kNone);
}

TEST(Races, OrderSurvivesMoreBarriersThanAStampHolds) {
  const std::string loop =
      "again: st.global.u32 [own], r0; bar.sync 0; xor.b64 d1, own, 128;\n ld.global.u32 r1, [d1];"
      "add.u32 r0, r0, 1; setp.ne.u32 p1, r0, %d; @p1 bar.sync 0; setp.lt.u32 p0, r0, 2000; @p0 bra again;";
  const auto skipping = [&](const char* turn) { return std::string(loop).replace(loop.find("%d"), 2, turn); };
  EXPECT_EQ(kinds_in(skipping("0")), kNone);
  EXPECT_EQ(kinds_in(skipping("1500")), kRace);
}

TEST(Races, LaunchesAreOrderedByTheirStreamsAlone) {
  CheckedKernel kernel("ld.global.u32 r1, [own]; add.u32 r1, r1, 1; st.global.u32 [own], r1;");
  kernel.kinds({{2}, {64}});
  EXPECT_EQ(kernel.kinds({{2}, {64}}), kNone);
  kernel.stream = 2;
  EXPECT_THAT(kernel.kinds({{2}, {64}}),
              testing::AllOf(testing::Each(Kind::Race), testing::Not(testing::IsEmpty())));
}

TEST(Races, ACopyIsPendingUntilItsGroupIsWaitedFor) {
  const auto reading_after = [](const std::string& wait) {
    return "cp.async.ca.shared.global [mine], [own], 4; cp.async.commit_group;" + wait +
           "\nld.shared.u32 r1, [mine];";
  };
  EXPECT_EQ(kinds_in(reading_after("cp.async.wait_group 0;")), kNone);
  EXPECT_EQ(kinds_in(reading_after("cp.async.wait_group 1;")), kRace);
  EXPECT_THAT(finding_in(reading_after("bar.sync 0;")).summary, HasSubstr("asynchronous"));
}

TEST(Races, ABulkCopyIsPendingUntilItsPhaseIsSeen) {
  const auto waiting_for = [](const std::string& parity) {
    return R"(setp.eq.u32 p0, tid, 0; @p0 mbarrier.init.shared.b64 [next], 1; bar.sync 0;
        @p0 mbarrier.arrive.expect_tx.shared.b64 _, [next], 256;
        @p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [data], 256, [next];
        wait: mbarrier.try_wait.parity.shared.b64 p1, [next], )" +
           parity + "; @!p1 bra wait;\n ld.shared.u32 r1, [mine];";
  };
  EXPECT_EQ(kinds_in(waiting_for("0")), kNone);
  EXPECT_EQ(kinds_in(waiting_for("1")), kRace);
}

TEST(Races, ABulkStoreNeedsAProxyFenceAndAWait) {
  const auto storing = [](const std::string& fence, const std::string& wait) {
    return "st.shared.u32 [mine], tid;" + fence +
           "bar.sync 0; setp.eq.u32 p0, tid, 0;\n"
           "@p0 cp.async.bulk.global.shared::cta.bulk_group [data], [tile], 256; @p0 "
           "cp.async.bulk.commit_group;" +
           wait + "bar.sync 0;\n st.shared.u32 [mine], 0;";
  };
  const std::string wait = "@p0 cp.async.bulk.wait_group.read 0;";
  EXPECT_EQ(kinds_in(storing("fence.proxy.async;", wait)), kNone);
  EXPECT_EQ(kinds_in(storing("fence.proxy.async;", "")), kRace);
  EXPECT_THAT(finding_in(storing("", wait)).advice, HasSubstr("fence.proxy.async"));
}

TEST(Races, AClusterSynchronisesBeforeAndAfterItsBlocksShare) {
  const std::string sync = "barrier.cluster.arrive; barrier.cluster.wait;";
  const auto sharing = [](const std::string& before, const std::string& after) {
    return CheckedKernel("st.shared.u32 [mine], tid;" + before +
                         "\nxor.b32 r1, block, 1;"
                         "mapa.shared::cluster.u32 r2, mine, r1; ld.shared::cluster.u32 r3, [r2];\n" +
                         after)
        .kinds({.grid = {2}, .block = {64}, .cluster = {2}});
  };
  EXPECT_EQ(sharing(sync, sync), kNone);
  EXPECT_EQ(sharing("bar.sync 0;", sync), kRace);
  EXPECT_EQ(sharing(sync, ""), kRace);
}

}  // namespace
}  // namespace heddle::test
