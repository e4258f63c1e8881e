// Stores, atomics and shuffles in each form that the JIT has for them, against the same done lane by lane.
#include <fmt/core.h>

#include <cstring>
#include <random>

#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

constexpr uint32_t kAreaWords = 1024;
constexpr uint32_t kMasks[] = {device::kAllLanes, 0x0000ff00, 0x9e3779b1, 0x80000000, 0};

// Each leaves an element's number in r1.
constexpr std::pair<const char*, uint32_t (*)(uint32_t)> kPatterns[] = {
    {"mov.u32 r1, tid;", [](uint32_t lane) { return lane; }},
    {"mov.u32 r1, 5;", [](uint32_t) { return 5U; }},
    {"mul.lo.u32 r1, tid, 3;", [](uint32_t lane) { return 3 * lane; }},
    {"and.b32 r1, tid, 7;", [](uint32_t lane) { return lane & 7; }},
    {"sub.u32 r1, 31, tid;", [](uint32_t lane) { return 31 - lane; }},
    {"setp.eq.u32 p1, tid, 11; selp.u32 r1, 20, tid, p1;",
     [](uint32_t lane) { return lane == 11 ? 20 : lane; }},
    {"mul.lo.u32 r1, tid, tid; rem.u32 r1, r1, 37;", [](uint32_t lane) { return lane * lane % 37; }},
};

// A long function is compiled to loops over strips of lanes.
std::string padding(bool is_long) {
  std::string text;
  for (unsigned count = is_long ? 400 : 0; count > 0; --count) text += "mov.u32 r9, 0;";
  return text;
}

// Block b runs `access` on an area of its own, at the address `a`, in the lanes of kMasks[b]. The area starts
// as words that count from 0, r2 is 100 + the lane, and what the access leaves in r3 follows the areas.
std::vector<uint32_t> run_on_areas(const std::string& space, const std::string& pattern,
                                   unsigned element_bytes, const std::string& access, bool is_long) {
  const bool is_shared = space == ".shared";
  const auto each_word = [](const char* label, const char* body) {
    return fmt::format(
        "mov.u32 r5, tid; {0}: mad.wide.u32 d5, r5, 4, d4; shl.b32 r6, r5, 2; add.u32 r6, r6, r7; {1}"
        "add.u32 r5, r5, 32; setp.lt.u32 p5, r5, {2}; @p5 bra {0}; bar.sync 0;",
        label, body, kAreaWords);
  };
  std::string body =
      fmt::format(".shared .align 16 .b32 s[{}]; mov.u32 r7, s; mad.wide.u32 d4, block, {}, data;",
                  kAreaWords, 4 * kAreaWords);
  body += each_word("FILL", "st.global.u32 [d5], r5; st.shared.u32 [r6], r5;") + padding(is_long) + pattern;
  body += is_shared ? fmt::format(".reg .b32 a; mad.lo.u32 a, r1, {}, r7;", element_bytes)
                    : fmt::format(".reg .b64 a; mul.wide.u32 d1, r1, {}; add.u64 a, d4, d1;", element_bytes);
  for (size_t index = 0; index < std::size(kMasks); ++index)
    body += fmt::format("setp.eq.u32 p1, block, {}; @p1 mov.u32 r4, {};", index, kMasks[index]);
  body +=
      "shr.u32 r4, r4, tid; and.b32 r4, r4, 1; setp.ne.u32 p1, r4, 0; add.u32 r2, tid, 100;"
      "cvt.u64.u32 d2, r2; mov.u32 r3, 0; @p1 " +
      access + fmt::format("; st.global.u32 [own + {}], r3; bar.sync 0;", 4 * kAreaWords * std::size(kMasks));
  if (is_shared) body += each_word("COPY", "ld.shared.u32 r8, [r6]; st.global.u32 [d5], r8;");
  return TestKernel(body).words((kAreaWords + 32) * std::size(kMasks), {{std::size(kMasks)}, {32}});
}

std::vector<uint32_t> untouched_areas() {
  std::vector<uint32_t> words =
      tabulate(kAreaWords * std::size(kMasks), [](uint32_t i) { return i % kAreaWords; });
  words.resize((kAreaWords + 32) * std::size(kMasks));
  return words;
}

TEST(Lanes, AStoreWritesOnlyItsLanesBytesAndTheLowestLaneWins) {
  struct Width {
    const char* text;
    unsigned bytes;
    uint64_t spread;  // times r2, it is what each lane stores
  };
  bool is_long = false;
  for (const Width& width : {Width{"u8 [a], r2", 1, 1},
                             {"u32 [a], r2", 4, 1},
                             {"u64 [a], d2", 8, 1},
                             {"v2.u16 [a], {r2, r2}", 4, 0x10001}}) {
    for (const auto& [pattern, element_of] : kPatterns) {
      std::vector<uint32_t> expected = untouched_areas();
      for (size_t block = 0; block < std::size(kMasks); ++block) {
        auto* area = reinterpret_cast<std::byte*>(&expected[block * kAreaWords]);
        for (uint32_t lane = 32; lane-- > 0;) {
          const uint64_t value = (100 + lane) * width.spread;
          if (device::has_lane(kMasks[block], lane))
            std::memcpy(area + size_t{element_of(lane)} * width.bytes, &value, width.bytes);
        }
      }
      for (const std::string space : {".global", ".shared", ""}) {
        const std::string store = "st" + space + "." + width.text;
        is_long = !is_long;
        EXPECT_EQ(run_on_areas(space, pattern, width.bytes, store, is_long), expected) << pattern << store;
      }
    }
    is_long = !is_long;
  }
}

// `text` leaves what it finds in r3, or its low half, unless it is a reduction.
template <class T>
void expect_lane_order(const std::string& text, T (*change)(T old, T value), bool is_long) {
  for (const auto& [pattern, element_of] : kPatterns) {
    std::vector<uint32_t> expected = untouched_areas();
    for (size_t block = 0; block < std::size(kMasks); ++block) {
      for (const unsigned lane : device::EachLane(kMasks[block])) {
        uint32_t* target = &expected[block * kAreaWords + element_of(lane) * sizeof(T) / 4];
        if (text.starts_with("atom")) expected[kAreaWords * std::size(kMasks) + 32 * block + lane] = *target;
        T value;
        std::memcpy(&value, target, sizeof value);
        value = change(
            value, std::bit_cast<T>(std::conditional_t < sizeof(T) == 4, uint32_t, uint64_t > {100 + lane}));
        std::memcpy(target, &value, sizeof value);
      }
    }
    for (const std::string space : {".global", ".shared"}) {
      const std::string atomic = std::string(text).insert(text.find('.'), space);
      EXPECT_EQ(run_on_areas(space, pattern, sizeof(T), atomic, is_long), expected) << pattern << atomic;
    }
  }
}

TEST(Lanes, AtomicsTakeEffectInTheOrderOfTheLanes) {
  using Change = uint32_t (*)(uint32_t, uint32_t);
  constexpr std::pair<const char*, Change> kAtomics[] = {
      {"atom.add.u32 r3, [a], r2", [](uint32_t old, uint32_t value) { return old + value; }},
      {"red.add.u32 [a], 7", [](uint32_t old, uint32_t) { return old + 7; }},
      {"atom.min.s32 r3, [a], r2", [](uint32_t old, uint32_t value) { return std::min(old, value); }},
      {"atom.min.s32 r3, [a], -2", [](uint32_t, uint32_t) { return -2U; }},
      {"atom.min.u32 r3, [a], 9", [](uint32_t old, uint32_t) { return std::min(old, 9U); }},
      {"red.xor.b32 [a], r2", [](uint32_t old, uint32_t value) { return old ^ value; }},
      {"atom.inc.u32 r3, [a], 6", [](uint32_t old, uint32_t) { return old >= 6 ? 0 : old + 1; }},
      {"atom.dec.u32 r3, [a], 6", [](uint32_t old, uint32_t) { return old == 0 || old > 6 ? 6 : old - 1; }},
  };
  bool is_long = false;
  for (const auto& [text, change] : kAtomics) expect_lane_order(text, change, is_long = !is_long);
}

TEST(Lanes, AtomicsOnPairsOfWordsTakeEffectInThatOrderToo) {
  expect_lane_order<uint64_t>(
      "atom.add.u64 d3, [a], -1; @p1 cvt.u32.u64 r3, d3", [](uint64_t old, uint64_t) { return old - 1; },
      false);
  expect_lane_order<double>(
      "red.add.f64 [a], d2", [](double old, double value) { return old + value; }, true);
}

TEST(Lanes, AnAtomicSumOfFloatsKeepsSubnormalsOnlyInSharedMemory) {
  const auto sum = [](const std::string& space, const std::string& operand) {
    return run_on_areas(space, kPatterns[0].first, 4, "red" + space + ".add.f32 [a], " + operand, false)[5];
  };
  EXPECT_EQ(sum(".shared", "r2"), 5 + 105);
  EXPECT_EQ(sum(".global", "r2"), 0);
  EXPECT_EQ(sum(".shared", "0fFFC00001"), 0x7fffffff);
  EXPECT_EQ(sum(".global", "0fFFC00001"), 0x7fffffff);
}

// A run that is aligned to 16 bytes is exchanged whole, and any other word by word.
TEST(Lanes, NoAtomicIsLostBetweenWorkersThatUpdateOneRunInDifferentWays) {
  constexpr uint32_t kBlocks = 20'000;
  TestKernel kernel(
      "and.b32 r1, block, 1; add.u32 r1, r1, tid; mad.wide.u32 d1, r1, 4, data;"
      "red.global.add.u32 [d1], 3; atom.global.add.f32 r2, [d1 + 256], 1.0;",
      "", 4);
  const std::vector<uint32_t> words = kernel.words(128, {{kBlocks}, {32}});
  for (uint32_t word = 0; word <= 32; ++word) {
    const uint32_t updates = word % 32 == 0 ? kBlocks / 2 : kBlocks;
    EXPECT_EQ(words[word], 3 * updates) << word;
    EXPECT_EQ(std::bit_cast<float>(words[64 + word]), updates) << word;
  }
}

TEST(Lanes, AGatherReadsEachLanesOwnWordWhateverItsEndsSuggest) {
  // The first and last lanes of the last two look like those of a run, and of a broadcast.
  constexpr std::pair<const char*, uint32_t (*)(uint32_t)> kHidden[] = {
      {"sub.u32 r1, 1023, tid;", [](uint32_t lane) { return 1023 - lane; }},
      {"shr.u32 r1, tid, 1;", [](uint32_t lane) { return lane / 2; }},
      {"add.u32 r1, tid, 1000; min.u32 r1, r1, 1023;",
       [](uint32_t lane) { return std::min(lane + 1000, 1023U); }},
      {"min.u32 r1, tid, 99;", [](uint32_t lane) { return lane; }},
      {"max.u32 r1, tid, 99;", [](uint32_t) { return 99U; }},
      {"setp.eq.u32 p2, tid, 9; selp.u32 r1, 50, tid, p2;",
       [](uint32_t lane) { return lane == 9 ? 50 : lane; }},
      {"setp.eq.u32 p2, tid, 9; selp.u32 r1, 50, 3, p2;", [](uint32_t lane) { return lane == 9 ? 50U : 3U; }},
  };
  for (const auto& [pattern, element_of] : kHidden) {
    std::vector<uint32_t> expected = untouched_areas();
    for (size_t block = 0; block < std::size(kMasks); ++block) {
      for (const unsigned lane : device::EachLane(kMasks[block]))
        expected[kAreaWords * std::size(kMasks) + 32 * block + lane] = element_of(lane);
    }
    for (const std::string space : {".global", ".shared"})
      EXPECT_EQ(run_on_areas(space, pattern, 4, "ld" + space + ".u32 r3, [a]", false), expected)
          << pattern << space;
  }
}

// A guard that always holds makes the instruction an ordinary operation, which the card's recordings test.
TEST(Lanes, AConvergedWarpShufflesAndVotesAsAnyOtherDoes) {
  std::vector<std::string> instructions = {"vote.sync.ballot.b32 r3, p2, -1", "vote.sync.any.pred p3, p2, -1",
                                           "vote.sync.all.pred p3, !p2, -1", "vote.sync.uni.pred p3, p2, -1"};
  for (const char* mode : {"up", "down", "bfly", "idx"}) {
    for (const char* operands : {"3, 31", "block, 0x181f", "r1, 0x1000", "5, r4"})
      instructions.push_back(fmt::format("shfl.sync.{}.b32 r3|p3, r2, {}, -1", mode, operands));
  }
  bool is_long = false;
  for (const std::string& instruction : instructions) {
    is_long = !is_long;
    const auto run = [&](const char* guard) {
      return TestKernel(
                 padding(is_long) +
                 fmt::format(
                     "mul.lo.u32 r1, tid, tid; add.u32 r2, r1, 7; mul.lo.u32 r4, r1, 263; mul.lo.u32 r5, "
                     "block, 11;"
                     "setp.lt.u32 p2, tid, r5; setp.ne.u64 p1, data, 0; mov.u32 r3, 0; mov.pred p3, 0; {} {};"
                     "@p3 add.u32 r3, r3, 10000; st.global.u32 [own], r3;",
                     guard, instruction))
          .words(size_t{4} * 32, {{4}, {32}});
    };
    EXPECT_EQ(run(""), run("@p1")) << instruction;
  }
}

TEST(Lanes, ADivisorThatAllLanesShareGivesExactQuotients) {
  constexpr uint32_t kDivisors[] = {1,          3,          7,          49,         641, 65537,
                                    0x7fffffff, 0x80000000, 0xfffffffd, UINT32_MAX, 0};
  std::vector<uint32_t> dividends;
  for (const uint32_t divisor : kDivisors) {
    for (const uint32_t top : {UINT32_MAX, 0x80000000U}) {
      for (const uint32_t beside : {UINT32_MAX, 0U, 1U})
        dividends.push_back(top - top % std::max(divisor, 1U) + beside);
    }
  }
  Harness gpu(R"(.entry k(.param .u64 in, .param .u64 out, .param .u32 divisor) {
    .reg .b32 a, b, t, u, s; .reg .b64 p; mov.u32 t, %tid.x; ld.param.u32 b, [divisor];
    ld.param.u64 p, [in]; mad.wide.u32 p, t, 4, p; ld.global.u32 a, [p]; div.u32 u, a, b; rem.s32 s, a, b;
    ld.param.u64 p, [out]; mad.wide.u32 p, t, 8, p; st.global.v2.u32 [p], {u, s}; })");
  const device::Address in = gpu.upload(dividends);
  const device::Address out = gpu.allocate(8 * dividends.size());
  for (const uint32_t divisor : kDivisors) {
    std::vector<uint32_t> expected;
    for (const uint32_t a : dividends) {
      expected.push_back(divisor == 0 ? UINT32_MAX : a / divisor);
      expected.push_back(divisor == 0 ? UINT32_MAX
                                      : int64_t{static_cast<int32_t>(a)} % static_cast<int32_t>(divisor));
    }
    gpu.run("k", {{1}, {static_cast<uint32_t>(dividends.size())}}, in, out, divisor);
    EXPECT_EQ(gpu.download<uint32_t>(out, expected.size()), expected) << divisor;
  }
}

TEST(Lanes, SomeLanesCanMergeBitsIntoWhatTheyHold) {
  const auto x = [](uint32_t lane) { return lane * lane * 0x9e3779b1; };
  const auto y = [](uint32_t lane) { return lane * lane * 0x85ebca6b; };
  for (const char* merge : {"or.b32", "xor.b32", "add.u32"}) {
    for (const uint32_t mask : {0x00ffff00U, 0xff0000ffU}) {
      TestKernel kernel(fmt::format(
          "mul.lo.u32 r0, tid, tid; mul.lo.u32 r1, r0, 0x9e3779b1; mul.lo.u32 r2, r0, 0x85ebca6b; bar.sync 0;"
          "and.b32 r3, r1, {}; and.b32 r4, r2, {}; setp.lt.s32 p1, r0, 300; @p1 {} r1, r3, r4; st.global.u32 "
          "[own], r1;",
          mask, ~mask, merge));
      EXPECT_EQ(
          kernel.words(32, {{1}, {32}}),
          tabulate(32,
                   [&](uint32_t lane) { return lane < 18 ? (x(lane) & mask) | (y(lane) & ~mask) : x(lane); }))
          << merge;
    }
  }
}

// The converged version guesses that a warp is within one row.
TEST(Lanes, AnIndexIsCutIntoItsRowAndColumnWhereverTheRowsEnd) {
  for (const char* type : {"u32", "s32"}) {
    TestKernel kernel(fmt::format(R"(
      ld.global.u32 r1, [data + 65536]; ld.global.u32 r2, [data + 65540]; mad.lo.u32 r3, block, 128, tid; add.u32 r3, r3, r2;
      div.{0} r4, r3, r1; rem.{0} r5, r3, r1; mul.hi.u32 r6, r3, 0x51eb851f; shr.u32 r6, r6, 5;
      mad.lo.u32 r0, r4, 1000, r5; mad.lo.u32 r0, r6, 7, r0; st.global.u32 [own], r0;)",
                                  type));
    for (const std::array<int32_t, 2> given : {std::array{100, 0}, {64, 0}, {3, 5}, {1, 0}, {100, -250}}) {
      std::memcpy(kernel.bytes(kernel.data + 65536, 8).data(), given.data(), 8);
      const auto [width, first] = given;
      const auto cut = [](auto index, auto by) -> uint32_t { return index / by * 1000 + index % by; };
      EXPECT_EQ(kernel.words(512, {{4}, {128}}),
                tabulate(512,
                         [&](uint32_t thread) {
                           const uint32_t i = thread + first;
                           return (*type == 's' ? cut(static_cast<int32_t>(i), width) : cut(i, width)) +
                                  i / 100 * 7;
                         }))
          << type << " " << width << " " << first;
    }
  }
}

// Quotients of 64 bits go through doubles, which hold too few of them.
TEST(Lanes, LongQuotientsAreExactNextToEveryMultiple) {
  TestKernel kernel(R"(
    mad.lo.u32 r1, block, 256, tid; mad.wide.u32 d0, r1, 16, data; ld.global.v2.u64 {d1, d2}, [d0];
    div.u64 d3, d1, d2; div.s64 d4, d1, d2; st.global.v2.u64 [d0], {d3, d4};)");
  std::mt19937_64 random(1);
  std::vector<std::array<uint64_t, 2>> pairs(1 << 16);
  std::vector<std::array<uint64_t, 2>> quotients;
  for (auto& [a, b] : pairs) {
    b = std::max<uint64_t>(random() >> random() % 64, 1);
    a = (random() % 8 == 0 ? UINT64_MAX : random() >> random() % 16) / b * b + random() % 3 - 1;
    quotients.push_back({a / b, static_cast<uint64_t>(static_cast<int64_t>(a) / static_cast<int64_t>(b))});
  }
  const device::Address data = kernel.upload(pairs);
  kernel.run("k", {{256}, {256}}, data);
  EXPECT_EQ((kernel.download<std::array<uint64_t, 2>>(data, pairs.size())), quotients);
}

// r2 is written on both ways and read on the second, r3 on one, and r4 is of no use after its own.
TEST(Lanes, EachTakesItsOwnWayThroughShortBranches) {
  TestKernel kernel(R"(
    cvt.rn.f32.u32 r1, tid; mov.f32 r2, 3.0; mov.f32 r3, 100.0; rem.u32 r5, tid, 3; setp.eq.u32 p1, r5, 0;
    @p1 bra THIRD; add.f32 r2, r2, r1; bra JOIN;
    THIRD: add.f32 r4, r1, 1.0; mul.rn.f32 r2, r2, r4; mov.f32 r3, 200.0;
    JOIN: setp.lt.f32 p2, r2, 20.0; @!p2 bra LARGE; add.f32 r3, r3, 1000.0;
    LARGE: @p2 bra DONE; add.f32 r3, r3, 0.5; setp.eq.u32 p2, 0, 0; add.f32 r3, r3, 0.5;
    DONE: add.f32 r2, r2, r3; cvt.rzi.u32.f32 r0, r2; st.global.u32 [own], r0;)");
  EXPECT_EQ(kernel.words(45, {{1}, {45}}), tabulate(45, [](uint32_t i) {
              const uint32_t first = i % 3 == 0 ? 3 * (i + 1) : 3 + i;
              return first + (i % 3 == 0 ? 200 : 100) + (first < 20 ? 1000 : 1);
            }));
}

// The first access to an array goes the slow way, which copies only what the active lanes read.
TEST(Lanes, RowsThatReadTheSameWordsMayHaveDifferentLanesActive) {
  TestKernel kernel(R"(
    mov.u32 r1, %tid.y; add.u32 r2, r1, tid; and.b32 r2, r2, 1; setp.eq.u32 p1, r2, 0; @p1 exit;
    ld.global.u32 r0, [own + 4096]; mad.wide.u32 own, r1, 64, own; st.global.u32 [own], r0;)");
  const std::vector<uint32_t> row = tabulate(16, [](uint32_t i) { return 100 + i; });
  std::ranges::copy(std::as_bytes(std::span(row)), kernel.bytes(kernel.data + 4096, 64).data());
  EXPECT_EQ(kernel.words(64, {{1}, {16, 4}}),
            tabulate(64, [](uint32_t i) { return (i + i / 16) % 2 != 0 ? 100 + i % 16 : 0; }));
}

// The same sum is computed twice, and only one of them can see that its factor is saturated.
TEST(Lanes, RoundingDownASaturatedProductIsExact) {
  const std::vector<uint32_t> differences = TestKernel(R"(
    mad.lo.u32 r1, block, 32, tid; cvt.rn.f32.u32 r1, r1; div.rn.f32 r1, r1, 504.0; and.b32 r2, block, 3;
    add.u32 r1, r1, r2; sub.u32 r1, r1, 1; cvt.sat.f32.f32 r2, r1; fma.rm.f32 r3, r2, 252.0, 12582913.0;
    st.global.u32 [own], r2; ld.volatile.global.u32 r2, [own]; fma.rm.f32 r4, r2, 252.0, 12582913.0;
    sub.u32 r3, r3, r4; st.global.u32 [own], r3;)")
                                                .words(1024, {{32}, {32}});
  EXPECT_THAT(differences, testing::Each(0));
}

}  // namespace
}  // namespace heddle::test
