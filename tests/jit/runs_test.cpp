// Loads whose lanes are side by side in some warps only, which the JIT finds out as they run.
#include <fmt/core.h>

#include <cstring>

#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

constexpr uint32_t kBytes = 4096;

// Each makes an index in r1 from r2, which is five less than the thread's.
constexpr std::pair<const char*, int (*)(int)> kEdges[] = {
    {"max.s32 r1, r2, 0; min.s32 r1, r1, 100;", [](int x) { return std::clamp(x, 0, 100); }},
    {"and.b32 r1, r2, 127;", [](int x) { return x & 127; }},
    {"abs.s32 r1, r2;", [](int x) { return std::abs(x); }},
    // Only one lane in the middle strays.
    {"setp.eq.s32 p1, r2, 35; selp.s32 r1, 0, r2, p1; add.s32 r1, r1, 5;",
     [](int x) { return x == 35 ? 5 : x + 5; }},
};

template <class T>
T read(const std::vector<uint8_t>& bytes, size_t at) {
  T value{};
  std::memcpy(&value, &bytes[at], sizeof value);
  return value;
}

struct Load {
  int stride;
  const char* ptx;  // from d1 to r3, with {0} for the space
  uint32_t (*expected)(const std::vector<uint8_t>&, size_t);
};

constexpr Load kLoads[] = {
    {1, "ld.{0}.s8 r3, [d1];",
     [](const auto& bytes, size_t at) -> uint32_t { return read<int8_t>(bytes, at); }},
    {2, "ld.{0}.u16 r3, [d1 + 6];",
     [](const auto& bytes, size_t at) -> uint32_t { return read<uint16_t>(bytes, at + 6); }},
    {4, "ld.{0}.u32 r3, [d1];", [](const auto& bytes, size_t at) { return read<uint32_t>(bytes, at); }},
    {8, "ld.{0}.u64 d2, [d1]; shr.u64 d2, d2, 16; cvt.u32.u64 r3, d2;",
     [](const auto& bytes, size_t at) { return read<uint32_t>(bytes, at + 2); }},
    {8, "ld.{0}.v2.u32 {{r3, r4}}, [d1]; sub.u32 r3, r3, r4;",
     [](const auto& bytes, size_t at) { return read<uint32_t>(bytes, at) - read<uint32_t>(bytes, at + 4); }},
    {12, "ld.{0}.u32 r3, [d1 + 8]; ld.{0}.u32 r4, [d1]; sub.u32 r3, r3, r4;",
     [](const auto& bytes, size_t at) { return read<uint32_t>(bytes, at + 8) - read<uint32_t>(bytes, at); }},
};

// The 128 threads of a block read from d3, and from its copy in `tile`.
void expect_each_reads_its_own(const std::string& space, device::Dim3 block) {
  std::vector<uint8_t> bytes;
  for (uint32_t at = 0; at < kBytes; ++at) bytes.push_back(at / 4 * 2654435761U >> at % 4 * 8);
  for (const auto& [edge, index_of] : kEdges) {
    for (const Load& load : kLoads) {
      const std::string kernel = fmt::format(
          R"(.shared .align 16 .b8 tile[4096]; add.u64 d3, data, 4096; mov.u64 d4, tile;
          mov.u32 r2, %tid.y; mov.u32 r5, %ntid.x; mad.lo.u32 r5, r2, r5, tid; mov.u32 r6, r5;
          FILL: mul.lo.u32 r7, r6, 2654435761; mad.wide.u32 d1, r6, 4, d3; st.global.u32 [d1], r7;
          mad.wide.u32 d1, r6, 4, d4; st.shared.u32 [d1], r7; add.u32 r6, r6, 128; setp.lt.u32 p1, r6, 1024;
          @p1 bra FILL; bar.sync 0;
          sub.s32 r2, r5, 5; {} mad.wide.s32 d1, r1, {}, {}; {} mad.wide.u32 own, r5, 4, data; st.global.u32 [own], r3;)",
          edge, load.stride, space == "global" ? "d3" : "d4", fmt::format(fmt::runtime(load.ptx), space));
      EXPECT_EQ(TestKernel(kernel).words(128, {{1}, block}),
                tabulate(128,
                         [&](uint32_t thread) {
                           return load.expected(
                               bytes, size_t{1} * index_of(static_cast<int>(thread) - 5) * load.stride);
                         }))
          << edge << load.ptx;
    }
  }
}

TEST(Runs, EachLaneReadsItsOwnElementOfGlobalMemory) { expect_each_reads_its_own("global", {128}); }
TEST(Runs, EachLaneReadsItsOwnElementOfSharedMemory) { expect_each_reads_its_own("shared", {128}); }
TEST(Runs, EachRowOfAWarpMayBeOne) { expect_each_reads_its_own("global", {16, 8}); }

// The earlier warps have filled the cache of windows by the time that the last meets the fault.
TEST(Runs, OneThatLeavesTheMemoryFaultsAtItsFirstLaneOutside) {
  const device::Failure failure =
      TestKernel(
          "add.u32 r1, tid, 524073; min.s32 r1, r1, 600000; mad.wide.s32 d1, r1, 4, data;"
          "ld.global.u32 r2, [d1]; st.global.u32 [own], r2;")
          .failure({{1}, {256}});
  EXPECT_EQ(failure.kind, device::FaultKind::IllegalAddress);
  EXPECT_THAT(failure.message, HasSubstr("thread (215,0,0)"));
}

TEST(Runs, IndicesThatWrapAreNone) {
  const device::Failure failure =
      TestKernel(
          "add.u32 r1, tid, 0x7fffffb0; min.u32 r1, r1, 0xf0000000; sub.u64 d3, data, 0x1fffffec0;"
          "mad.wide.s32 d1, r1, 4, d3; ld.global.u32 r2, [d1]; st.global.u32 [own], r2;")
          .failure({{1}, {96}});
  EXPECT_EQ(failure.kind, device::FaultKind::IllegalAddress);
  EXPECT_THAT(failure.message, HasSubstr("thread (80,0,0)"));
}

}  // namespace
}  // namespace heddle::test
