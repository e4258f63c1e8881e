// Loops in which each lane reads a list of its own length, in each form that the JIT has for them.
#include <fmt/core.h>

#include "tests/jit/kernel_fixture.h"

namespace heddle::test {
namespace {

using testing::HasSubstr;

constexpr uint32_t kThreads = 70;
constexpr uint32_t kWords = 64 * kThreads;

uint32_t word(uint32_t index) { return (7 * index + 3) % kWords; }
uint32_t first_of(uint32_t thread) { return 64 * thread + 16 + thread * thread % 13; }
uint32_t turns_of(uint32_t thread) { return thread % 7 + 1; }

// The words are at d3. A thread's list starts at word r8, which is at d1, and r1 counts its turns down to 0.
// `setup` follows that. Each turn takes the next pair of words in r2 and r3, and looks the first one up.
std::string list_kernel(const std::string& setup, const std::string& turn, const std::string& after = "") {
  return fmt::format(R"(
    add.u64 d3, data, 65536; mov.u32 r2, 0;
    FILL: mad.lo.u32 r3, tid, 64, r2; mad.wide.u32 d2, r3, 4, d3; mad.lo.u32 r3, r3, 7, 3; rem.u32 r3, r3, {};
    st.global.u32 [d2], r3; add.u32 r2, r2, 1; setp.lt.u32 p1, r2, 64; @p1 bra FILL;
    mul.lo.u32 r8, tid, tid; rem.u32 r8, r8, 13; mad.lo.u32 r8, tid, 64, r8; add.u32 r8, r8, 16;
    mad.wide.u32 d1, r8, 4, d3; rem.u32 r1, tid, 7; mov.u32 r0, tid; setp.eq.u32 p2, tid, 41; bar.sync 0;
    {}
    TURN: {}
    mul.wide.s32 d2, r2, 4; add.u64 d2, d3, d2; ld.global.u32 r2, [d2]; add.u32 r2, r2, r3;
    mad.lo.u32 r0, r0, 5, r2; sub.s32 r1, r1, 1; setp.ge.s32 p1, r1, 0; @p1 bra TURN;
    DONE: {} bar.sync 0; st.global.u32 [own], r0;)",
                     kWords, setup, turn, after);
}

uint32_t sum_of(uint32_t thread, int step = 2) {
  uint32_t sum = thread;
  for (uint32_t turn = 0, at = first_of(thread); turn < turns_of(thread); ++turn, at += step)
    sum = 5 * sum + word(word(at)) + word(at + 1);
  return sum;
}

std::vector<uint32_t> run(const std::string& kernel) {
  return TestKernel(kernel).words(kThreads, {{1}, {kThreads}});
}

constexpr const char* kForwards = "ld.global.u32 r2, [d1]; ld.global.u32 r3, [d1 + 4]; add.u64 d1, d1, 8;";

struct Form {
  const char* setup;
  const char* turn;
  int step = 2;
};

constexpr Form kForms[] = {
    {"", kForwards},
    {"", "ld.global.u32 r2, [d1]; ld.global.u32 r3, [d1 + 4]; sub.u64 d1, d1, 8;", -2},
    {"", "add.u64 d4, d1, 8; ld.global.u32 r2, [d4 + -8]; ld.global.u32 r3, [d1 + 4]; mov.u64 d1, d4;"},
    {"mul.wide.u32 d5, r8, 4;",
     "add.u64 d4, d3, d5; ld.global.u32 r2, [d4]; ld.global.u32 r3, [d4 + 4]; add.u64 d5, d5, 8;"},
    {"",
     "mad.wide.s32 d4, r8, 4, d3; ld.global.u32 r2, [d4]; add.u32 r8, r8, 1;"
     "mad.wide.s32 d4, r8, 4, d3; ld.global.u32 r3, [d4]; add.u32 r8, r8, 1;"},
    // These go turn by turn: a remainder, and a step that is no constant.
    {"and.b32 r1, r1, 7;", kForwards},
    {"setp.eq.u64 p3, data, 0; selp.u64 d5, 0, 8, p3;",
     "ld.global.u32 r2, [d1]; ld.global.u32 r3, [d1 + 4]; add.u64 d1, d1, d5;"},
};

TEST(Lists, EachLaneWalksItsOwnToItsOwnEnd) {
  for (const Form& form : kForms) {
    EXPECT_EQ(run(list_kernel(form.setup, form.turn)),
              tabulate(kThreads, [&](uint32_t thread) { return sum_of(thread, form.step); }))
        << form.setup << form.turn;
  }
}

TEST(Lists, LanesThatSkipTheLoopKeepTheirValues) {
  for (const Form& form : kForms) {
    const std::string skip = "rem.u32 r4, tid, 3; setp.eq.u32 p3, r4, 0; @p3 bra DONE;";
    EXPECT_EQ(run(list_kernel(form.setup + skip, form.turn)),
              tabulate(kThreads,
                       [&](uint32_t thread) { return thread % 3 == 0 ? thread : sum_of(thread, form.step); }))
        << form.setup << form.turn;
  }
}

TEST(Lists, EachLaneLeavesWithItsOwnPointerAndCount) {
  EXPECT_EQ(run(list_kernel("", kForwards, "sub.u64 d1, d1, d3; cvt.u32.u64 r0, d1;")),
            tabulate(kThreads, [](uint32_t thread) { return 4 * first_of(thread) + 8 * turns_of(thread); }));
  EXPECT_EQ(
      run(list_kernel("mov.u32 r5, 0;", std::string(kForwards) + "add.u32 r5, r5, 1;", "mov.u32 r0, r5;")),
      tabulate(kThreads, turns_of));
}

// The sum of what `of_turn` gives for the first word of each pair.
uint32_t total_of(uint32_t thread, auto of_turn) {
  uint32_t total = 0;
  for (uint32_t turn = 0; turn < turns_of(thread); ++turn) total += of_turn(first_of(thread) + 2 * turn);
  return total;
}

TEST(Lists, ATurnMayBranch) {
  const std::string turn =
      "ld.global.u32 r2, [d1]; mov.u32 r3, 0; and.b32 r4, r2, 2; setp.eq.u32 p3, r4, 0; @p3 bra SKIP;"
      "ld.global.u32 r4, [d1 + 4]; add.u32 r5, r5, r4; SKIP: add.u64 d1, d1, 8;";
  EXPECT_EQ(run(list_kernel("mov.u32 r5, 0;", turn, "mov.u32 r0, r5;")),
            tabulate(kThreads, [](uint32_t thread) {
              return total_of(thread, [](uint32_t at) { return (word(at) & 2) != 0 ? word(at + 1) : 0; });
            }));
}

TEST(Lists, AListMayMoveInOnlySomeTurns) {
  const std::string turn =
      "ld.global.u32 r2, [d1]; add.u64 d1, d1, 8; ld.global.u32 r3, [d4]; add.u32 r5, r5, r3;"
      "and.b32 r4, r2, 2; setp.eq.u32 p3, r4, 0; @p3 bra SKIP; add.u64 d4, d4, 4; SKIP:";
  EXPECT_EQ(run(list_kernel("mov.u32 r5, 0; mov.u64 d4, d1;", turn, "mov.u32 r0, r5;")),
            tabulate(kThreads, [](uint32_t thread) {
              uint32_t other = first_of(thread);
              return total_of(thread,
                              [&](uint32_t at) { return word((word(at) & 2) != 0 ? other++ : other); });
            }));
}

TEST(Lists, ALaneMayBreakOut) {
  const std::string turn =
      std::string(kForwards) + "mov.u32 r5, r3; rem.u32 r4, r2, 5; setp.eq.u32 p3, r4, 0; @p3 bra DONE;";
  EXPECT_EQ(run(list_kernel("", turn, "mov.u32 r0, r5;")), tabulate(kThreads, [](uint32_t thread) {
              uint32_t at = first_of(thread);
              for (uint32_t left = turns_of(thread); left > 1 && word(at) % 5 != 0; --left) at += 2;
              return word(at + 1);
            }));
}

// The words 0, 1 and 2 modulo 3 stand for +0, -0 and `third`.
std::vector<uint32_t> extremes(const std::string& operation, uint32_t third) {
  const std::string turn = fmt::format(
      "{} rem.u32 r4, r2, 3; shl.b32 r6, r4, 31; setp.eq.u32 p3, r4, 2; selp.b32 r6, {}, r6, p3; {}.f32 r5, "
      "r5, r6;",
      kForwards, third, operation);
  return run(list_kernel(fmt::format("mov.u32 r5, {};", third), turn, "mov.u32 r0, r5;"));
}

TEST(Lists, FloatsKeepTheCardsZerosAndNaNs) {
  constexpr uint32_t kMinusZero = 0x80000000;
  constexpr uint32_t kOtherNan = 0xffc00001;
  constexpr uint32_t kNan = 0x7fffffff;
  const auto expected = [](uint32_t winner, uint32_t if_neither) {
    return tabulate(kThreads, [=](uint32_t thread) {
      const auto has = [&](uint32_t zero) {
        return total_of(thread, [&](uint32_t at) { return word(at) % 3 == zero >> 31 ? 1 : 0; }) != 0;
      };
      if (has(winner)) return winner;
      return has(winner ^ kMinusZero) ? winner ^ kMinusZero : if_neither;
    });
  };
  EXPECT_EQ(extremes("min", 0x3f800000), expected(kMinusZero, 0x3f800000));
  EXPECT_EQ(extremes("max", 0xbf800000), expected(0, 0xbf800000));
  EXPECT_EQ(extremes("min", kOtherNan), expected(kMinusZero, kNan));
  EXPECT_EQ(extremes("add", kOtherNan), std::vector(kThreads, kNan));
}

// A copy of the words' layout, 64 KiB further on, is written through d4. An index below its array fails the
// quick check, and goes to the runtime.
constexpr const char* kWaysToTheCopy[] = {
    "add.u64 d4, d1, 65536;",
    "mad.wide.s32 d4, r8, 4, d5; add.u32 r8, r8, 2;",
    "sub.u32 r7, r8, 2000; mad.wide.s32 d4, r7, 4, d6; add.u32 r8, r8, 2;",
};

// Gives r5 of each thread, and checks that the copy holds `of_word` where a turn began, and else nothing.
std::vector<uint32_t> change_copy(const char* way, const std::string& change, auto of_word) {
  TestKernel kernel(list_kernel("add.u64 d5, d3, 65536; add.u64 d6, d5, 8000; mov.u32 r5, 0;",
                                fmt::format("{} {} {}", way, kForwards, change), "mov.u32 r0, r5;"));
  std::vector<uint32_t> results = kernel.words(kThreads, {{1}, {kThreads}});
  std::vector<uint32_t> expected(kWords);
  for (uint32_t thread = 0; thread < kThreads; ++thread)
    total_of(thread, [&](uint32_t at) { return expected[at] = of_word(word(at), word(at + 1)); });
  EXPECT_EQ(kernel.download<uint32_t>(kernel.data + 131072, kWords), expected) << way << change;
  return results;
}

TEST(Lists, ALaneSeesWhatItHasStored) {
  for (const char* way : kWaysToTheCopy) {
    const std::string change =
        "st.global.u16 [d4], r2; st.global.u8 [d4 + 3], r3; ld.global.s8 r4, [d4 + 3]; add.u32 r5, r5, r4;";
    EXPECT_EQ(change_copy(way, change, [](uint32_t a, uint32_t b) { return a | b << 24; }),
              tabulate(kThreads, [](uint32_t thread) {
                return total_of(thread, [](uint32_t at) { return int{static_cast<int8_t>(word(at + 1))}; });
              }));
  }
}

TEST(Lists, AtomicsCombineAndGiveTheOldValue) {
  using Combine = uint32_t (*)(uint32_t, uint32_t);
  const std::pair<const char*, Combine> atomics[] = {
      {"add.u32 r4, [d4], r3", [](uint32_t a, uint32_t b) { return a + b; }},
      {"min.s32 r4, [d4], -1", [](uint32_t, uint32_t) { return UINT32_MAX; }},
      {"min.u32 r4, [d4], r3", [](uint32_t a, uint32_t b) { return std::min(a, b); }},
      {"max.s32 r4, [d4], -1", [](uint32_t a, uint32_t) { return a; }},
      {"max.u32 r4, [d4], r3", [](uint32_t a, uint32_t b) { return std::max(a, b); }},
      {"inc.u32 r4, [d4], 2000", [](uint32_t a, uint32_t) { return a >= 2000 ? 0 : a + 1; }},
      {"dec.u32 r4, [d4], 2000", [](uint32_t a, uint32_t) { return a == 0 || a > 2000 ? 2000 : a - 1; }},
      {"and.b32 r4, [d4], r3", [](uint32_t a, uint32_t b) { return a & b; }},
      {"or.b32 r4, [d4], r3", [](uint32_t a, uint32_t b) { return a | b; }},
      {"xor.b32 r4, [d4], r3", [](uint32_t a, uint32_t b) { return a ^ b; }},
      {"exch.b32 r4, [d4], r3", [](uint32_t, uint32_t b) { return b; }},
      {"cas.b32 r4, [d4], r2, r3", [](uint32_t, uint32_t b) { return b; }},
      {"cas.b32 r4, [d4], r3, 1", [](uint32_t a, uint32_t) { return a; }},
      {"add.f32 r4, [d4], r3", [](uint32_t, uint32_t) { return 0U; }},  // subnormals are flushed
  };
  for (const auto& [atomic, combine] : atomics) {
    const std::string change =
        fmt::format("st.global.u32 [d4], r2; atom.global.{}; add.u32 r5, r5, r4;", atomic);
    EXPECT_EQ(change_copy(kWaysToTheCopy[2], change, combine),
              tabulate(kThreads, [](uint32_t thread) { return total_of(thread, word); }));
  }
}

device::Failure failure_of(const std::string& setup, const std::string& turn) {
  return TestKernel(list_kernel(setup, turn)).failure({{1}, {kThreads}});
}

TEST(Lists, ABadIndexInTheMiddleFaults) {
  for (const Form& form : kForms) {
    const device::Failure failure = failure_of(
        fmt::format("@p2 st.global.u32 [d1 + {}], 100000000; {}", 12 * form.step, form.setup), form.turn);
    EXPECT_EQ(failure.kind, device::FaultKind::IllegalAddress) << form.setup << form.turn;
    EXPECT_THAT(failure.message, HasSubstr("thread (41,0,0)"));
  }
}

TEST(Lists, OneThatRunsOutOfTheMemoryFaults) {
  for (const Form& form : std::span(kForms).first(5)) {
    const device::Failure failure =
        failure_of(std::string("@p2 mov.u32 r1, 2000000000;") + form.setup, form.turn);
    EXPECT_EQ(failure.kind, device::FaultKind::IllegalAddress) << form.setup << form.turn;
    EXPECT_THAT(failure.message, HasSubstr("thread (41,0,0)"));
  }
}

TEST(Lists, AStoreOrAnAtomicFaultsAtItsOwnLane) {
  for (const char* change : {"st.global.u32 [d4], r2;", "red.global.add.u32 [d4], r2;"}) {
    const std::string turn = fmt::format("{} {} add.u64 d4, d4, 4;", kForwards, change);
    const device::Failure beyond = failure_of("add.u64 d4, d1, 65536; @p2 add.u64 d4, data, 2097140;", turn);
    EXPECT_EQ(beyond.kind, device::FaultKind::IllegalAddress) << change;
    EXPECT_THAT(beyond.message, HasSubstr("thread (41,0,0)"));
    const device::Failure askew = failure_of("add.u64 d4, d1, 65536; @p2 add.u64 d4, d4, 2;", turn);
    EXPECT_EQ(askew.kind, device::FaultKind::MisalignedAddress) << change;
    EXPECT_THAT(askew.message, HasSubstr("thread (41,0,0)"));
  }
}

TEST(Lists, AMisalignedListFaultsThoughItsFirstTurnsSkipIt) {
  const std::string turn =
      std::string(kForwards) +
      "setp.ne.u32 p3, r1, 0; @p3 bra SKIP; ld.global.u32 r3, [d4]; SKIP: sub.u64 d4, d4, 8;";
  const device::Failure failure = failure_of("mov.u64 d4, d1; @p2 add.u64 d4, d4, 2;", turn);
  EXPECT_EQ(failure.kind, device::FaultKind::MisalignedAddress);
  EXPECT_THAT(failure.message, HasSubstr("thread (41,0,0)"));
}

TEST(Lists, TheConditionMayComeFromBeforeTheLoop) {
  const device::Failure failure =
      TestKernel(
          "mul.lo.u32 r1, tid, tid; mad.wide.u32 d1, r1, 4, data; setp.eq.u32 p1, tid, 41;"
          "TURN: ld.global.u32 r2, [d1]; ld.global.u32 r3, [d1 + 4]; add.u64 d1, d1, 8; add.u32 r0, r2, r3;"
          "@p1 bra TURN; st.global.u32 [own], r0;")
          .failure({{1}, {kThreads}});
  EXPECT_EQ(failure.kind, device::FaultKind::IllegalAddress);
  EXPECT_THAT(failure.message, HasSubstr("thread (41,0,0)"));
}

TEST(Lists, AMisalignedStartOrStepFaults) {
  const device::Failure start = failure_of("@p2 add.u64 d1, d1, 2;", kForwards);
  EXPECT_EQ(start.kind, device::FaultKind::MisalignedAddress);
  EXPECT_THAT(start.message, HasSubstr("thread (41,0,0)"));
  const device::Failure step = failure_of("@!p2 mov.u32 r1, 0;",
                                          "ld.global.u32 r2, [d1]; ld.global.u32 r3, [d1 + 4];"
                                          "and.b32 r2, r2, 255; add.u64 d1, d1, 6;");
  EXPECT_EQ(step.kind, device::FaultKind::MisalignedAddress);
  EXPECT_THAT(step.message, HasSubstr("thread (41,0,0)"));
}

}  // namespace
}  // namespace heddle::test
