#include "tests/check_kernels/kernel/fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

TEST(Bounds, NameTheFirstThreadPastAnAllocation) {
  const report::Finding finding = finding_in("st.global.u32 [own+130832], tid;");
  EXPECT_EQ(finding.kind, Kind::OutOfBounds);
  EXPECT_EQ(finding.summary, "the 4-byte write is just past the end of a device allocation of 131072 bytes");
  EXPECT_EQ(finding.places.at(0).actor, "block 0 thread 60");
  EXPECT_THAT(finding_in("ld.global.u32 r1, [own+-8];").summary, HasSubstr("8 bytes before the start"));
}

TEST(Bounds, SeeIntoANeighbouringSharedVariable) {
  EXPECT_EQ(finding_in("st.shared.u32 [next], 0; st.shared.u32 [mine+1032], tid;").summary,
            "the 4-byte write is 8 bytes past the end of shared `tile` (1024 bytes)");
  EXPECT_EQ(
      kinds_in(
          "setp.lt.u32 p0, tid, 32; mov.u32 r1, next; selp.b32 r1, r1, mine, p0; st.shared.u32 [r1], 1;"),
      Kinds{});
}

TEST(Bounds, FollowASharedAddressIntoAFunction) {
  const auto passing = [](const std::string& offset) {
    return CheckedKernel(
               "st.shared.u32 [next], 0; add.u32 r1, mine, " + offset +
                   "; { .param .b32 p; st.param.b32 [p], r1; call clear, (p); }",
               ".func clear(.param .b32 at) { .reg .b32 a; ld.param.b32 a, [at]; st.shared.u32 [a], 0; }")
        .kinds({{1}, {64}});
  };
  EXPECT_EQ(passing("768"), Kinds{});
  EXPECT_EQ(passing("772"), Kinds{Kind::OutOfBounds});
}

TEST(Bounds, DynamicSharedMemoryEndsWhereTheLaunchSays) {
  const auto with_bytes = [](uint32_t bytes) {
    return CheckedKernel("mov.u32 r1, pool; mad.lo.u32 r1, tid, 4, r1; st.shared.u32 [r1], 0;",
                         ".extern .shared .align 4 .b8 pool[];")
        .kinds({{1}, {64}, bytes});
  };
  EXPECT_EQ(with_bytes(256), Kinds{});
  EXPECT_EQ(with_bytes(252), Kinds{Kind::OutOfBounds});
}

TEST(Bounds, LocalArraysEndWithTheirFrame) {
  const std::string body =
      ".local .align 4 .b32 depot[8]; mov.u64 d1, depot; mad.wide.u32 d1, tid, 4, d1; st.local.u32 [d1], 0;";
  EXPECT_EQ(kinds_in(body, 8), Kinds{});
  EXPECT_EQ(kinds_in(body, 9), Kinds{Kind::OutOfBounds});
}

TEST(Bounds, TellWildPointersApart) {
  EXPECT_THAT(finding_in("mov.u64 d1, 16; ld.global.u32 r1, [d1];").advice, HasSubstr("null"));
  EXPECT_EQ(kinds_in("ld.global.u32 r1, [own+2];"), Kinds{Kind::Misaligned});
  const int on_host = 0;
  EXPECT_EQ(
      kinds_in("mov.u64 d1, " + std::to_string(reinterpret_cast<uintptr_t>(&on_host)) + "; ld.u32 r1, [d1];"),
      Kinds{Kind::HostPointer});
  CheckedKernel kernel("ld.global.u32 r1, [own];");
  kernel.memory.free(kernel.data, nullptr);
  EXPECT_EQ(kernel.kinds({{1}, {64}}), Kinds{Kind::UseAfterFree});
}

TEST(Bounds, OneBugAtManyLinesIsAFewFindings) {
  std::string body;
  for (int line = 0; line < 20; ++line) body += "ld.global.u32 r1, [own+131072];\n";
  EXPECT_EQ(kinds_in(body).size(), 3);
}

TEST(Bounds, CoverTheKernelsOwnHeap) {
  const auto using_heap = [](const std::string& use) {
    CheckedKernel kernel(
        "call (d1), malloc, (16);\n" + use,
        ".extern .func (.param .b64 a) malloc(.param .b64 n); .extern .func free(.param .b64 a);");
    kernel.environment().heap.assign(kernel.allocate(4096), 4096);
    kernel.try_run("k", {{1}, {2}}, kernel.data);
    kernel.kernels.report_leaks();
    return kernel.found.size() == 1 ? std::optional(kernel.found[0].kind) : std::nullopt;
  };
  const std::string release = "call free, (d1);\n";
  EXPECT_EQ(using_heap("st.u32 [d1+16], 0;" + release), Kind::OutOfBounds);
  EXPECT_EQ(using_heap(release + "st.u32 [d1], 0;"), Kind::UseAfterFree);
  EXPECT_EQ(using_heap(release + release), Kind::InvalidFree);
  EXPECT_EQ(using_heap("st.u32 [d1+12], 0;"), Kind::Leak);
}

}  // namespace
}  // namespace heddle::test
