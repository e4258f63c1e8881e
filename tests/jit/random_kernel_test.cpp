// Seeded kernels with tangled control flow, run here one thread at a time and on the engine. Their values
// start from thread indices and from constants near the ends of the integers, so that they pass through
// every shape; their barriers and volatile loads make warps split and merge.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>

#include "tests/jit/harness.h"

namespace heddle::test {
namespace {

constexpr unsigned kWords = 7;
constexpr unsigned kLongs = 3;
constexpr unsigned kLabels = 7;
constexpr unsigned kTableWords = 2048;
constexpr unsigned kBackwardJumps = 12;

uint32_t table_word(uint32_t index) { return index * 2654435761U + 7; }

struct Thread {
  std::array<uint32_t, kWords> r{};
  std::array<uint64_t, kLongs> d{};
  std::array<uint32_t, 4> local{};
  uint32_t jumps = 0;
  size_t next = 0;
};

struct Condition {
  std::string ptx;  // sets p
  std::function<bool(const Thread&)> holds;
};

class RandomKernel {
 public:
  explicit RandomKernel(unsigned seed)
      : random_(seed), barrier_(choose({"", "", "bar.sync 0;", "bar.warp.sync -1;"})) {
    for (unsigned label = 0; label < kLabels; ++label) {
      labels_[label] = steps_.size();
      text_ += fmt::format("L{}:\n", label);
      for (unsigned count = 1 + below(7); count > 0; --count) add_step();
      // A very long function is compiled in segments.
      for (unsigned count = seed % 5 == 4 ? 100 * (label + 1) : 0; count > 0; --count)
        text_ += "mov.u32 u, 0;";
      if (below(4) != 0) add_jump(label);
    }
    // A long function is compiled to loops over strips of lanes.
    // A chain of sums doubles their width.
    for (unsigned count = seed % 2 * 400; count > 0; --count)
      text_ += seed % 4 == 1 ? "mov.u32 u, 0;" : "add.f32 u, u, u;";
    labels_[kLabels] = steps_.size();
  }

  // Only some registers are written out, so that the others can stay scalar through divergence.
  [[nodiscard]] std::string ptx() const {
    return fmt::format(R"(
      .func (.reg .b32 y) halve(.reg .b32 x) {{
        .reg .pred p; mov.b32 y, 1; setp.lt.u32 p, x, 2; @p ret;
        shr.u32 y, x, 1; call (y), halve, (y); mad.lo.u32 y, y, 3, x; ret;
      }}
      .entry k(.param .u64 out, .param .u64 table, .param .u32 edge) {{
        .reg .b32 r<{}>, t, u, thread, jumps; .reg .b64 d<{}>, a, base, middle; .reg .pred p;
        .shared .align 16 .b32 copy[{}]; .local .b32 own[4];
        ld.param.u64 base, [table];
        mov.u32 r0, %tid.x; mov.u32 r1, %tid.y; mov.u32 r2, %tid.z; mov.u32 r3, %ctaid.x;
        ld.param.u32 r4, [edge]; add.u32 r5, r4, r0; mov.u32 t, %ntid.y; mad.lo.u32 r6, r2, t, r1;
        mov.u32 t, %ntid.x; mad.lo.u32 r6, r6, t, r0; mov.u32 thread, r6;
        mov.u64 d0, 0; mov.u64 d1, 1; mov.u64 d2, -1; mov.u32 jumps, 0;
        st.shared.u32 [copy], 7; st.local.v4.b32 [own], {{0, 0, 0, 0}};
        setp.ne.u32 p, thread, 0; mov.u32 t, 0; @p bra FILLED;
        FILL: mad.lo.u32 u, t, 2654435761, 7; shl.b32 t, t, 2; st.shared.u32 [t + 1024], u; shr.u32 t, t, 2;
        add.u32 t, t, 1; setp.lt.u32 p, t, {}; @p bra FILL;
        FILLED: bar.sync 0;
        {}
        L{}: mov.u32 t, %ctaid.x; mad.lo.u32 t, t, 1024, thread; ld.param.u64 a, [out]; mad.wide.u32 a, t, 16, a;
        st.global.v2.u32 [a], {{r0, r5}}; st.global.u64 [a + 8], d0;
      }})",
                       kWords, kLongs, kTableWords, kTableWords, text_, kLabels);
  }

  [[nodiscard]] std::array<uint64_t, 2> result(device::Dim3 block, uint32_t block_index, uint32_t index,
                                               uint32_t edge) const {
    const device::Dim3 at = block.coordinates(index);
    Thread thread{.r = {at.x, at.y, at.z, block_index, edge, edge + at.x, index}, .d = {0, 1, UINT64_MAX}};
    while (thread.next < steps_.size()) steps_[thread.next++](thread);
    return {thread.r[0] | uint64_t{thread.r[5]} << 32, thread.d[0]};
  }

 private:
  using Step = std::function<void(Thread&)>;

  unsigned below(size_t limit) { return random_() % limit; }
  template <class T>
  T choose(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

  void add(const std::string& ptx, Step step) {
    text_ += ptx + "\n";
    steps_.push_back(std::move(step));
  }

  // A register or a constant.
  std::pair<std::string, std::function<uint32_t(const Thread&)>> operand() {
    if (const unsigned which = below(2 * kWords); which < kWords) {
      return {fmt::format("r{}", which), [=](const Thread& t) { return t.r[which]; }};
    }
    const auto value =
        choose<uint32_t>({1, 2, 3, 4, 7, 8, 15, 16, 31, 32, 100, 0x7ffffff0, 0xfffffff0, UINT32_MAX});
    return {std::to_string(value), [=](const Thread&) { return value; }};
  }

  Condition condition() {
    const unsigned a = below(kWords);
    const auto [name, b] = operand();
    const bool is_signed = below(2) == 0;
    const unsigned test = below(6);
    const char* tests[] = {"lt", "eq", "le",
                           "gt", "ne", "ge"};  // the bits of index + 1 are: below, equal, above
    const bool is_swapped = below(2) == 0;
    const std::string first = fmt::format("r{}", a);
    return {fmt::format("setp.{}.{} p, {}, {}; ", tests[test], is_signed ? "s32" : "u32",
                        is_swapped ? name : first, is_swapped ? first : name),
            [=](const Thread& t) {
              const uint32_t bias = is_signed ? 0x80000000 : 0;
              const uint32_t x = (is_swapped ? b(t) : t.r[a]) ^ bias;
              const uint32_t y = (is_swapped ? t.r[a] : b(t)) ^ bias;
              return ((test + 1) & (x < y ? 1 : (x == y ? 2 : 4))) != 0;
            }};
  }

  void add_word_step() {
    using Function = uint32_t (*)(uint32_t, uint32_t);
    const auto [opcode, function] = choose<std::pair<const char*, Function>>({
        {"add.u32", [](uint32_t a, uint32_t b) { return a + b; }},
        {"sub.u32", [](uint32_t a, uint32_t b) { return a - b; }},
        {"mul.lo.u32", [](uint32_t a, uint32_t b) { return a * b; }},
        {"and.b32", [](uint32_t a, uint32_t b) { return a & b; }},
        {"or.b32", [](uint32_t a, uint32_t b) { return a | b; }},
        {"xor.b32", [](uint32_t a, uint32_t b) { return a ^ b; }},
        {"shl.b32", [](uint32_t a, uint32_t b) { return b < 32 ? a << b : 0; }},
        {"shr.u32", [](uint32_t a, uint32_t b) { return b < 32 ? a >> b : 0; }},
        {"shr.s32",
         [](uint32_t a, uint32_t b) -> uint32_t { return static_cast<int32_t>(a) >> std::min(b, 31U); }},
        {"div.u32", [](uint32_t a, uint32_t b) { return b != 0 ? a / b : UINT32_MAX; }},
    });
    const unsigned to = below(kWords);
    const unsigned from = below(kWords);
    const auto [name, value] = operand();
    const Condition guard = below(5) == 0 ? condition() : Condition{"", [](const Thread&) { return true; }};
    add(fmt::format("{}{}{} r{}, r{}, {};", guard.ptx, guard.ptx.empty() ? "" : "@p ", opcode, to, from,
                    name),
        [=](Thread& t) {
          if (guard.holds(t)) t.r[to] = function(t.r[from], value(t));
        });
  }

  void add_long_step() {
    const unsigned to = below(kLongs);
    const unsigned from = below(kLongs);
    const unsigned word = below(kWords);
    const auto scale = choose<int32_t>({1, 4, 12, -8});
    switch (below(5)) {
      case 0:
        return add(fmt::format("mad.wide.s32 d{}, r{}, {}, d{};", to, word, scale, from), [=](Thread& t) {
          t.d[to] = int64_t{static_cast<int32_t>(t.r[word])} * scale + t.d[from];
        });
      case 1:
        return add(fmt::format("mul.wide.u32 d{}, r{}, {};", to, word, scale),
                   [=](Thread& t) { t.d[to] = uint64_t{t.r[word]} * static_cast<uint32_t>(scale); });
      case 2:
        return add(fmt::format("cvt.s64.s32 d{}, r{};", to, word),
                   [=](Thread& t) { t.d[to] = static_cast<int32_t>(t.r[word]); });
      case 3:
        return add(fmt::format("sub.u64 d{0}, d{1}, d{0};", to, from),
                   [=](Thread& t) { t.d[to] = t.d[from] - t.d[to]; });
      default:
        add(fmt::format("shr.u64 a, d{}, {}; cvt.u32.u64 r{}, a;", from, scale & 15, word),
            [=](Thread& t) { t.r[word] = t.d[from] >> (scale & 15); });
    }
  }

  void add_memory_step() {
    const unsigned to = below(kWords);
    const unsigned from = below(kWords);
    const unsigned stride = choose({1U, 1U, 2U, 3U});
    const unsigned offset = below(8);
    const std::string index = fmt::format("and.b32 t, r{}, 511; ", from);
    const Step read = [=](Thread& t) {
      const uint32_t at = (t.r[from] & 511) * stride;
      t.r[to] = table_word(at + offset) - (table_word(at + 1) & 0xff);
    };
    switch (below(5)) {
      case 4:  // as nvcc indexes an array, here from its middle so that some indices are negative
        return add(
            fmt::format(
                "{0}mad.lo.s32 t, t, {1}, -{2}; add.u64 middle, base, {3}; mul.wide.s32 a, t, 4; add.u64 a, "
                "middle, a; ld.global.u32 r{4}, [a + {5}]; ld.global.u8 u, [a + 4]; sub.u32 r{4}, r{4}, u;",
                index, stride, offset, 4 * offset, to, 4 * offset),
            read);
      case 0:
        return add(
            fmt::format("{0}mad.wide.u32 a, t, {1}, base; ld{2}.u32 r{3}, [a + {4}]; ld{2}.u8 u, [a + 4]; "
                        "sub.u32 r{3}, r{3}, u;",
                        index, 4 * stride, choose({".global", ".volatile.global", ""}), to, 4 * offset),
            read);
      case 1:
        return add(fmt::format("{0}mad.lo.u32 t, t, {1}, 1024; ld.shared.u32 r{2}, [t + {3}]; ld.shared.u8 "
                               "u, [t + 4]; sub.u32 r{2}, r{2}, u;",
                               index, 4 * stride, to, 4 * offset),
                   read);
      case 2:
        return add(fmt::format("and.b32 t, r{0}, 12; mov.u32 u, own; add.u32 t, t, u; ld.local.u32 u, [t]; "
                               "st.local.u32 [t], r{1}; mov.u32 r{1}, u;",
                               from, to),
                   [=](Thread& t) { std::swap(t.local[t.r[from] / 4 % 4], t.r[to]); });
      default:
        add(fmt::format("{}call (r{}), halve, (t);", index, to),
            [=](Thread& t) { t.r[to] = halve(t.r[from] & 511); });
    }
  }

  static uint32_t halve(uint32_t x) { return x < 2 ? 1 : halve(x / 2) * 3 + x; }

  void add_step() {
    const unsigned kind = below(12);
    if (kind < 7) return add_word_step();
    if (kind < 9) return add_long_step();
    if (kind < 11) return add_memory_step();
    text_ += barrier_;
  }

  void add_jump(unsigned label) {
    const unsigned target = below(kLabels + 1);
    const bool is_backward = target <= label;
    const Condition taken = condition();
    const std::string bound =
        fmt::format("add.u32 jumps, jumps, 1; setp.lt.and.u32 p, jumps, {}, p; ", kBackwardJumps);
    add(fmt::format("{}{}@p bra L{};", taken.ptx, is_backward ? bound : "", target), [=, this](Thread& t) {
      if ((!is_backward || ++t.jumps < kBackwardJumps) && taken.holds(t)) t.next = labels_[target];
    });
  }

  std::mt19937 random_;
  std::string barrier_;
  std::string text_;
  std::vector<Step> steps_;
  std::array<size_t, kLabels + 1> labels_{};
};

void check_seed(unsigned seed) {
  constexpr device::Dim3 kBlocks[] = {{64},    {45},      {16, 5}, {8, 4, 2}, {32, 2},
                                      {4, 16}, {7, 3, 2}, {1},     {16, 3, 2}};
  const device::Dim3 block = kBlocks[seed % std::size(kBlocks)];
  const RandomKernel kernel(seed);
  Harness gpu(kernel.ptx());
  std::vector<uint32_t> table(kTableWords);
  for (uint32_t i = 0; i < kTableWords; ++i) table[i] = table_word(i);
  const device::Address in = gpu.upload(table);
  const device::Address out = gpu.allocate(size_t{2} * 1024 * 16);
  for (const uint32_t edge : {3U, 0x7fffffefU, 0xfffffff5U}) {
    gpu.run("k", {{2}, block}, out, in, edge);
    const auto results = gpu.download<std::array<uint64_t, 2>>(out, size_t{2} * 1024);
    for (uint32_t index = 0; index < 2 * block.volume(); ++index) {
      const uint32_t thread = index / 2;
      ASSERT_EQ(results[index % 2 * 1024 + thread], kernel.result(block, index % 2, thread, edge))
          << "seed " << seed << ", edge " << edge << ", block " << index % 2 << ", thread " << thread
          << kernel.ptx();
    }
  }
}

// HEDDLE_TEST_SEEDS asks for a longer run.
TEST(RandomKernels, ComputeWhatEachThreadWouldAlone) {
  const char* wanted = std::getenv("HEDDLE_TEST_SEEDS");
  const unsigned seeds = wanted != nullptr ? std::stoul(wanted) : 250;
  for (unsigned seed = 0; seed < seeds && !HasFailure(); ++seed) check_seed(seed);
}

}  // namespace
}  // namespace heddle::test
