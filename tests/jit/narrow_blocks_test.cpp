// In a block 8 or 16 threads wide, a warp has several rows. The JIT often works out the others from the
// first.
#include <fmt/core.h>

#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

// Leaves y in r1, z in r2 and the thread's index in r3, and points `own` to its word.
constexpr const char* kIndices =
    "mov.u32 r1, %tid.y; mov.u32 r2, %tid.z; mov.u32 r3, %ntid.y; mad.lo.u32 r3, r2, r3, r1;"
    "mov.u32 r4, %ntid.x; mad.lo.u32 r3, r3, r4, tid; mad.wide.u32 own, r3, 4, data;";

constexpr device::Dim3 kBlocks[] = {{16, 4}, {16, 3, 2}, {16, 2, 3}, {8, 5}, {8, 2, 4}, {8, 4, 2}};

TEST(NarrowBlocks, EachRowKeepsItsOwnValueOverABarrier) {
  constexpr std::pair<const char*, uint32_t (*)(uint32_t y, uint32_t z)> kValues[] = {
      {"mad.lo.u32 r5, r1, -64, 7;", [](uint32_t y, uint32_t) { return 7 - 64 * y; }},
      {"mad.lo.u32 r5, r2, 5, r1;", [](uint32_t y, uint32_t z) { return 5 * z + y; }},
      {"mul.lo.u32 r5, r1, r1;", [](uint32_t y, uint32_t) { return y * y; }},
      {"shr.u32 r5, r1, 1;", [](uint32_t y, uint32_t) { return y / 2; }},
      {"mov.u32 r5, r1; setp.eq.u32 p1, r1, 1; @p1 add.u32 r5, r1, 9;",
       [](uint32_t y, uint32_t) { return y == 1 ? 10 : y; }},
      {"mov.u32 r5, r1; AGAIN: shl.b32 r5, r5, 1; add.u32 r0, r0, 1; setp.lt.u32 p1, r0, 3; @p1 bra AGAIN;",
       [](uint32_t y, uint32_t) { return 8 * y; }},
      {"add.u32 r5, r1, -1; cvt.u64.u32 d1, r5; bar.sync 0; shr.u64 d1, d1, 31; cvt.u32.u64 r5, d1;",
       [](uint32_t y, uint32_t) { return y == 0 ? 1U : 0U; }},
  };
  for (const auto& [text, value_of] : kValues) {
    TestKernel kernel(fmt::format("{} {} bar.sync 0; st.global.u32 [own], r5;", kIndices, text));
    for (const device::Dim3 block : kBlocks) {
      const auto expected = [&, value = value_of](uint32_t thread) {
        return value(block.coordinates(thread).y, block.coordinates(thread).z);
      };
      EXPECT_EQ(kernel.words(block.volume(), {{1}, block}), tabulate(block.volume(), expected)) << text;
    }
  }
}

// Row y goes to `first + y * pitch` of a tile, and comes back.
TestKernel through_tile(int first, int pitch) {
  return TestKernel(fmt::format(
      "{0} .shared .align 4 .b8 tile[1024]; mov.u32 r5, tile; mad.lo.s32 r5, r1, {1}, r5; mad.lo.u32 r5, "
      "tid, 4, r5;"
      "st.shared.u32 [r5 + {2}], r3; bar.sync 0; ld.shared.u32 r6, [r5 + {2}]; st.global.u32 [own], r6;",
      kIndices, pitch, first));
}

TEST(NarrowBlocks, RowsOfATileMayBeAnyDistanceApart) {
  for (const auto& [first, pitch] : {std::pair(0, 64), {0, 68}, {0, 960}, {960, -64}})
    EXPECT_EQ(through_tile(first, pitch).words(32, {{1}, {16, 2}}), tabulate(32, std::identity())) << pitch;
}

TEST(NarrowBlocks, ALaterRowFaultsAlone) {
  EXPECT_THAT(through_tile(0, 964).failure({{1}, {16, 2}}).message,
              testing::HasSubstr("shared memory ends at"));
  EXPECT_EQ(through_tile(0, 66).failure({{1}, {16, 2}}).kind, device::FaultKind::MisalignedAddress);
}

}  // namespace
}  // namespace heddle::test
