// What CUB and Thrust do on purpose is accepted in their own kernels, and in no others.
#include "tests/check_kernels/kernel/fixture.h"

namespace heddle::test {
namespace {

Kinds kinds_in_kernel_named(const std::string& name, const std::string& body) {
  CheckedKernel kernel("", ".entry " + name + R"((.param .u64 first) {
      .reg .b32 r; .reg .b64 data; .reg .pred p; ld.param.u64 data, [first];)" +
                               body + "}");
  kernel.try_run(name, {{2}, {1}}, kernel.data);
  return kernel.kinds({{1}, {1}});
}

TEST(Libraries, MayOverwriteWhatAnEarlierBlockHasRead) {
  const std::string in_place = R"(mov.u32 r, %ctaid.x; setp.eq.u32 p, r, 1; @p bra later;
      ld.global.u32 r, [data+256]; add.u32 r, r, 1; st.relaxed.gpu.global.u32 [data], r; ret;
      later: ld.relaxed.gpu.global.u32 r, [data]; setp.eq.u32 p, r, 0; @p bra later;
      st.global.u32 [data+256], r;)";
  EXPECT_EQ(kinds_in_kernel_named("_ZN3cub6selectEPj", in_place), Kinds{});
  EXPECT_EQ(kinds_in_kernel_named("select", in_place), Kinds{Kind::Race});
}

TEST(Libraries, MayBranchOnTheirOwnScratchButNotOnTheUsersData) {
  const std::string branch = "setp.eq.u32 p, r, 0; @p ret;";
  const std::string on_scratch = ".shared .b32 scratch; ld.shared.u32 r, [scratch];" + branch;
  EXPECT_EQ(kinds_in_kernel_named("_ZN6thrust5mergeEPj", on_scratch), Kinds{});
  EXPECT_EQ(kinds_in_kernel_named("merge", on_scratch), Kinds{Kind::Uninitialized});
  EXPECT_EQ(kinds_in_kernel_named("_ZN6thrust5mergeEPj", "ld.global.u32 r, [data+65536];" + branch),
            Kinds{Kind::Uninitialized});
}

}  // namespace
}  // namespace heddle::test
