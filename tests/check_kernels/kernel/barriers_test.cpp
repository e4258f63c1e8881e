#include "tests/check_kernels/kernel/fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

const Kinds kMisused = {Kind::Barrier};
const Kinds kNone;
const std::string kLowHalf = "setp.lt.u32 p0, tid, 32;";

TEST(Barriers, MustBeTheSameForAWholeBlock) {
  const auto in_two_arms = [](const std::string& barrier) {
    return kLowHalf + "@p0 bra low;\n" + barrier + "; ret;\n low:" + barrier + ";";
  };
  EXPECT_EQ(kinds_in(in_two_arms("bar.sync 0")), kMisused);
  EXPECT_EQ(kinds_in(in_two_arms("bar.sync 1, 64")), kNone);
  EXPECT_EQ(kinds_in(in_two_arms("barrier.sync 0")), kNone);
}

TEST(Barriers, MayBeLeftByReturningButNotJumpedOver) {
  EXPECT_EQ(kinds_in(kLowHalf +
                     "@p0 bra low; st.global.u32 [own], 1; ret;\n low: bar.sync 0; st.global.u32 [own], 2;"),
            kNone);
  EXPECT_THAT(finding_in(kLowHalf + "@!p0 bra after; bar.sync 0;\n after: st.shared.u32 [mine], 2;").summary,
              HasSubstr("skip"));
  EXPECT_EQ(kinds_in(kLowHalf + "@!p0 bra merged; bar.sync 0;\n merged: st.global.u32 [own], 2;"), kNone);
}

TEST(Barriers, MayNotBeSkippedByATurnOfTheirLoop) {
  const auto halving = [](const std::string& otherwise) {
    return "mov.u32 r1, 32; again: setp.ge.u32 p0, tid, r1; @p0 " + otherwise +
           ";\n bar.sync 0;\n"
           "onward: shr.u32 r1, r1, 1; setp.ne.u32 p1, r1, 0; @p1 bra again;";
  };
  EXPECT_EQ(kinds_in(halving("bra onward")), kMisused);
  EXPECT_EQ(kinds_in(halving("ret")), kNone);
}

TEST(Barriers, NeedOneCount) {
  EXPECT_THAT(kinds_in(kLowHalf + "selp.b32 r1, 96, 64, p0; bar.sync 1, r1;"),
              testing::Contains(Kind::Barrier));
}

TEST(MemberMasks, MustNameTheLaneAndAgree) {
  EXPECT_THAT(finding_in("vote.sync.ballot.b32 r1, p0, 0xffff;").summary,
              HasSubstr("lane 16 is not in its own"));
  EXPECT_THAT(
      finding_in("setp.lt.u32 p0, tid, 16; selp.b32 r1, -1, 0xffff0000, p0; bar.warp.sync r1;", 32).summary,
      HasSubstr("gives another mask"));
}

TEST(MemberMasks, MayNameLanesThatHaveGoneIfTheirValuesAreUnused) {
  const std::string shuffle = "setp.ge.u32 p0, tid, 20; @p0 ret; shfl.sync.down.b32 r1, tid, 8, 31, -1;\n";
  EXPECT_EQ(kinds_in(shuffle + "setp.lt.u32 p1, tid, 12; @p1 st.global.u32 [own], r1;"), kNone);
  EXPECT_EQ(kinds_in(shuffle + "st.global.u32 [own], r1;"), kMisused);
}

TEST(Mbarriers, MustBeInitialisedFirstAndNotOverfilled) {
  const std::string init = "setp.eq.u32 p0, tid, 0; @p0 mbarrier.init.shared.b64 [next], 64;\n";
  const std::string arrive = "mbarrier.arrive.shared.b64 _, [next];";
  EXPECT_EQ(kinds_in(init + "bar.sync 0;" + arrive), kNone);
  EXPECT_EQ(kinds_in(init + arrive), Kinds{Kind::Race});
  EXPECT_THAT(kinds_in(arrive), testing::Contains(Kind::Barrier));
  EXPECT_EQ(kinds_in(init + "bar.sync 0; @p0 mbarrier.arrive.shared.b64 _, [next], 65;"), kMisused);
}

TEST(Deadlock, SaysWhoWaitsWhere) {
  CheckedKernel kernel(kLowHalf + "@p0 bra low;\n bar.sync 1, 64; ret;\n low: bar.sync 2, 64;");
  ASSERT_THAT(kernel.kinds({{1}, {64}}), testing::ElementsAre(Kind::Deadlock, Kind::Barrier));
  ASSERT_EQ(kernel.found[0].places.size(), 2);
  EXPECT_EQ(kernel.found[0].places[1].actor, "block 0 thread 32 and 31 more, for a barrier");
}

}  // namespace
}  // namespace heddle::test
