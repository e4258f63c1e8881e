// Loops in which all the lanes go along rows of their own, and the registers that such loops start from.
#include <fmt/core.h>

#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

constexpr uint32_t kThreads = 80;
constexpr int kColumns = 11;
constexpr int kTable = 4096;  // where it starts, in words

uint32_t entry(int index) { return (kTable + index) * 2654435761U; }

// Leaves the table's address in d3, and the thread's first index in r1. The JIT cannot see a pattern in that.
constexpr const char* kFillTable = R"(mov.u32 r6, tid;
    FILL: add.u32 r7, r6, 2048; mad.wide.u32 d1, r7, 4, data; mul.lo.u32 r7, r7, 2654435761;
    st.global.u32 [d1], r7; add.u32 r6, r6, 80; setp.lt.u32 p1, r6, 4096; @p1 bra FILL; bar.sync 0;
    add.u64 d3, data, 16384; mov.u32 r2, %nctaid.x; mul.lo.u32 r2, r2, 11; mul.lo.u32 r1, tid, r2;)";

// `start` comes before the loop and `turn` in it. The word that a turn leaves in r5 is hashed into r3.
std::vector<uint32_t> walk(const std::string& start, const std::string& turn, const std::string& end = "") {
  return TestKernel(fmt::format(R"({} {} mov.u32 r3, 0; mov.u32 r4, 0;
      TURN: {} mad.lo.u32 r3, r3, 31, r5; add.u32 r4, r4, 1; setp.lt.u32 p1, r4, r2; @p1 bra TURN;
      {} st.global.u32 [own], r3;)",
                                kFillTable, start, turn, end))
      .words(kThreads, {{1}, {kThreads}});
}

std::vector<uint32_t> hashes(auto index_of, uint32_t (*extra)(uint32_t) = nullptr) {
  return tabulate(kThreads, [&](uint32_t thread) {
    uint32_t hash = 0;
    for (int column = 0; column < kColumns; ++column)
      hash = hash * 31 + entry(index_of(static_cast<int>(thread) * kColumns, column));
    return hash + (extra != nullptr ? extra(thread) : 0);
  });
}

constexpr const char* kReadAndStep = "ld.global.u32 r5, [d5]; add.s64 d5, d5, 4;";

int in_order(int row, int column) { return row + column; }

TEST(Rows, HoweverThePointerIsMade) {
  for (const char* start : {
           "mad.wide.s32 d5, r1, 4, d3;",
           "mul.wide.u32 d4, r1, 4; add.s64 d6, d3, d4; mov.u64 d5, d6;",
           "cvt.s64.s32 d4, r1; add.s64 d4, d4, 4096; shl.b64 d6, d4, 2; add.s64 d5, d6, data;",
           "cvt.u64.u32 d7, r1; cvt.s64.s32 d4, d7; shl.b64 d6, d4, 2; add.s64 d5, d6, d3;",
           "mad.wide.s32 d5, r1, 4, d3; mov.u32 r1, 0;",
       })
    EXPECT_EQ(walk(start, kReadAndStep), hashes(in_order)) << start;
}

TEST(Rows, TheBaseMayStepInstead) {
  EXPECT_EQ(walk("mul.wide.s32 d4, r1, 4;", "add.s64 d5, d3, d4; ld.global.u32 r5, [d5]; add.s64 d3, d3, 4;"),
            hashes(in_order));
}

TEST(Rows, ALoadAfterTheStepSeesIt) {
  EXPECT_EQ(walk("mad.wide.s32 d5, r1, 4, d3;",
                 "ld.global.u32 r6, [d5]; add.s64 d5, d5, 8; ld.global.u32 r5, [d5 + -4];"
                 "sub.u32 r5, r5, r6; add.u32 r5, r5, r6;"),
            hashes([](int row, int column) { return row + 2 * column + 1; }));
}

TEST(Rows, AnIndexMayBeNegative) {
  EXPECT_EQ(walk("sub.s32 r1, r1, 400; mad.wide.s32 d5, r1, 4, d3;", kReadAndStep),
            hashes([](int row, int column) { return row + column - 400; }));
}

TEST(Rows, AnUnsignedIndexMayBeLarge) {
  EXPECT_EQ(walk("add.u32 r1, r1, 0x7fffff00; sub.u64 d3, d3, 0x1fffffc00; mad.wide.u32 d5, r1, 4, d3;",
                 kReadAndStep),
            hashes(in_order));
}

TEST(Rows, OneMayBeReadBackwards) {
  EXPECT_EQ(walk("mad.wide.s32 d5, r1, 4, d3;", "ld.global.u32 r5, [d5]; add.s64 d5, d5, -4;"),
            hashes([](int row, int column) { return row - column; }));
}

TEST(Rows, ThePointerIsWholeAfterTheLoop) {
  EXPECT_EQ(walk("mad.wide.s32 d5, r1, 4, d3;", kReadAndStep,
                 "sub.s64 d6, d5, d3; cvt.u32.u64 r6, d6; add.u32 r3, r3, r6;"),
            hashes(in_order, [](uint32_t thread) { return 4 * kColumns * (thread + 1); }));
}

TEST(Rows, LanesMayStartFromDifferentBasesAndScales) {
  const auto odd_ones_later = [](int row, int column) { return row + column + (row % 2 != 0 ? row + 5 : 0); };
  for (const char* other :
       {"mad.wide.s32 d5, r1, 8, d4;", "add.s32 r7, r1, r1; mad.wide.s32 d5, r7, 4, d4;"}) {
    const std::string start = fmt::format(
        "mad.wide.s32 d5, r1, 4, d3; and.b32 r6, tid, 1; setp.eq.u32 p2, r6, 0; @p2 bra MET;"
        "add.s64 d4, d3, 20; {} MET:",
        other);
    EXPECT_EQ(walk(start, kReadAndStep), hashes(odd_ones_later)) << other;
  }
}

TEST(Rows, AStoreGoesAlongOneToo) {
  EXPECT_EQ(walk("mad.wide.s32 d5, r1, 4, d3;",
                 "ld.global.u32 r5, [d5]; not.b32 r6, r5; st.global.u32 [d5], r6; add.s64 d5, d5, 4;",
                 "ld.global.u32 r6, [d5 + -8]; add.u32 r3, r3, r6;"),
            hashes(in_order, [](uint32_t thread) {
              return ~entry(static_cast<int>(thread) * kColumns + kColumns - 2);
            }));
}

// The memory ends after 524,288 words, in the ninth turn of thread 37.
TEST(Rows, OneThatLeavesTheMemoryFaults) {
  const device::Failure failure =
      TestKernel(
          R"(setp.eq.u32 p1, tid, 37; selp.u32 r1, 524280, tid, p1; mad.wide.s32 d5, r1, 4, data; mov.u32 r4, 0;
          TURN: ld.global.u32 r5, [d5]; add.u32 r0, r0, r5; add.s64 d5, d5, 4; add.u32 r4, r4, 1;
          setp.lt.u32 p1, r4, 9; @p1 bra TURN; st.global.u32 [own], r0;)")
          .failure({{1}, {64}});
  EXPECT_EQ(failure.kind, device::FaultKind::IllegalAddress);
  EXPECT_THAT(failure.message, HasSubstr("thread (37,0,0)"));
}

// r1 is the thread's index until the loop hashes it. Threads under 8 go round it.
TEST(FirstValues, OnlyWhatComesBeforeEveryOtherWriteReadsOne) {
  const std::vector<uint32_t> words = TestKernel(R"(add.u32 r1, tid, 3; bar.sync 0;
      mul.lo.u32 r2, r1, 1000; mov.u32 r4, 0; setp.lt.u32 p1, tid, 8; @p1 bra DONE;
      add.u32 r2, r2, r1; mul.lo.u32 r1, r1, r1; add.u32 r2, r2, r1;
      TURN: mul.lo.u32 r1, r1, r1; add.u32 r4, r4, 1; setp.lt.u32 p1, r4, 2; @p1 bra TURN;
      DONE: add.u32 r2, r2, r1; st.global.u32 [own], r2;)")
                                          .words(kThreads, {{1}, {kThreads}});
  EXPECT_EQ(words, tabulate(kThreads, [](uint32_t thread) {
              const uint32_t first = thread + 3;
              const uint32_t square = first * first;
              return 1001 * first + (thread < 8 ? 0 : square + square * square * square * square);
            }));
}

}  // namespace
}  // namespace heddle::test
