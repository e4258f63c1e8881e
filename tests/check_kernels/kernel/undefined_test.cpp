#include "tests/check_kernels/kernel/fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

const Kinds kUsed = {Kind::Uninitialized};
const Kinds kNone;

const std::string kLoad = "ld.global.u32 r1, [own+65536];\n";
const std::string kBranchOnR2 = "\nsetp.eq.u32 p9, r2, 7; @p9 ret;";

TEST(Undefined, IsReportedOnlyWhenUsed) {
  EXPECT_EQ(kinds_in(kLoad + "add.u32 r2, r1, 1; st.shared.u32 [mine], r2; st.global.u32 [own], r1;"), kNone);
  EXPECT_THAT(finding_in(kLoad + "mov.u32 r2, r1;" + kBranchOnR2).summary, HasSubstr("decides a branch"));
  EXPECT_THAT(finding_in(kLoad + "mad.wide.u32 d1, r1, 0, own; ld.global.u32 r3, [d1];").summary,
              HasSubstr("an address"));
  EXPECT_THAT(finding_in(kLoad + "add.f32 r2, r1, r1; st.global.u32 [own], r2;").summary,
              HasSubstr("global memory"));
}

TEST(Undefined, KeepsItsOriginThroughSharedMemoryShufflesAndCalls) {
  CheckedKernel kernel(
      kLoad + R"(st.shared.u32 [mine], r1; ld.shared.u32 r3, [mine]; shfl.sync.bfly.b32 r4, r3, 1, 31, -1;
      { .param .b32 in, out; st.param.b32 [in], r4; call (out), same, (in); ld.param.b32 r2, [out]; })" +
          kBranchOnR2,
      ".func (.param .b32 y) same(.param .b32 x) { .reg .b32 v; ld.param.b32 v, [x]; st.param.b32 [y], v; }");
  ASSERT_EQ(kernel.kinds({{1}, {32}}), kUsed);
  const auto& places = kernel.found[0].places;
  EXPECT_THAT(kernel.found[0].summary, HasSubstr("a device allocation"));
  EXPECT_EQ(places.at(0).frames.at(0).ptx_line + 3, places.at(1).frames.at(0).ptx_line);
}

TEST(Undefined, StaysSoWhenCopied) {
  EXPECT_EQ(kinds_in(kLoad + "st.global.u32 [own], r1; ld.global.u32 r2, [own];" + kBranchOnR2), kUsed);
  EXPECT_EQ(
      kinds_in(
          "cp.async.ca.shared.global [mine], [own+65536], 4; cp.async.wait_all; ld.shared.u32 r2, [mine];" +
          kBranchOnR2),
      kUsed);
  CheckedKernel kernel("ld.global.u32 r2, [own];" + kBranchOnR2);
  kernel.memory.copy_definedness(kernel.data + 3, kernel.data + CheckedKernel::kDefinedBytes - 250, 251);
  EXPECT_EQ(kernel.kinds({{1}, {63}}), kNone);
  EXPECT_EQ(kernel.kinds({{1}, {64}}), kUsed);
}

TEST(Undefined, SharedAndLocalMemoryStartSo) {
  EXPECT_THAT(finding_in("ld.shared.u32 r2, [mine];" + kBranchOnR2).summary, HasSubstr("`tile`"));
  const std::string depot = ".local .align 4 .b32 depot[2]; st.local.u32 [depot], 0;";
  EXPECT_EQ(kinds_in(depot + "ld.local.u32 r2, [depot];" + kBranchOnR2), kNone);
  EXPECT_EQ(kinds_in(depot + "ld.local.u32 r2, [depot+4];" + kBranchOnR2), kUsed);
}

// In r1, only the lowest byte is defined.
TEST(Undefined, PaddingIsFollowedByTheByte) {
  const std::string padded = "st.shared.u8 [mine], 1; ld.shared.u32 r1, [mine];";
  const std::pair<const char*, bool> extractions[] = {
      {"and.b32 r2, r1, 255;", false},
      {"and.b32 r2, r1, 511;", true},
      {"cvt.u32.u8 r2, r1;", false},
      {"cvt.s32.s16 r2, r1;", true},
      {"shl.b32 r2, r1, 24;", false},
      {"shr.u32 r2, r1, 8;", true},
      {"bfe.u32 r2, r1, 0, 8;", false},
      {"bfe.u32 r2, r1, 8, 8;", true},
      {"prmt.b32 r2, r1, tid, 0x4440;", false},
      {"prmt.b32 r2, r1, tid, 0x4441;", true},
      {"bfi.b32 r2, tid, r1, 8, 24;", false},
      {"add.u32 r3, r1, 1; and.b32 r2, r3, 255;", false},
      {"mov.b64 d1, {tid, r1}; mov.b64 {r2, r3}, d1;", false},
      {"mov.b64 d1, {tid, r1}; mov.b64 {r3, r2}, d1;", true},
  };
  for (const auto& [extraction, is_undefined] : extractions)
    EXPECT_EQ(kinds_in(padded + extraction + kBranchOnR2, 32), is_undefined ? kUsed : kNone) << extraction;
}

TEST(Undefined, IsDroppedByWhatIgnoresIt) {
  const std::string never = kLoad + "setp.gt.u32 p0, tid, 99; setp.eq.u32 p1, r1, 0;";
  EXPECT_EQ(kinds_in(never + "selp.b32 r2, r1, 0, p0;" + kBranchOnR2), kNone);
  EXPECT_EQ(kinds_in(never + "selp.b32 r2, 1, 0, p1;" + kBranchOnR2), kUsed);
  EXPECT_EQ(kinds_in(never + "and.pred p2, p0, p1; @p2 ret;"), kNone);
  EXPECT_EQ(kinds_in(never + "or.pred p2, p0, p1; @p2 ret;"), kUsed);
}

TEST(Undefined, IsUsedByAnAtomicThatAddsToIt) {
  EXPECT_EQ(kinds_in("red.global.add.u32 [data+65536], 1;"), kUsed);
  EXPECT_EQ(kinds_in("atom.global.exch.b32 r1, [data+65536], 1;"), kNone);
  EXPECT_EQ(
      kinds_in(
          "red.shared.add.u32 [tile], 1; bar.sync 0; ld.shared.u32 r1, [tile]; st.global.u32 [own], r1;"),
      kUsed);
}

}  // namespace
}  // namespace heddle::test
