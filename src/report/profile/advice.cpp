// A rule names a waste, the share of some units' work that it causes, and the line that has the most of it.
// The saving follows from how much of the kernel's time those units account for, and stops where another
// unit would become the limit.
#include "report/profile/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <optional>

#include "report/profile/diagnosis.h"
#include "report/profile/wording.h"

namespace heddle::report {
namespace {

constexpr size_t kMostAdvice = 3;
constexpr double kLeastSaving = 0.04;
// What a change is taken to remove of a cost that the counters cannot split into needed and wasted.
constexpr double kHalf = 0.5;
constexpr double kMost = 0.9;
constexpr double kSectorBytes = 32;

using Units = std::initializer_list<Unit>;
using Stalls = std::initializer_list<Stall>;
using Result = std::optional<Advice>;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
double excess(const AccessCost& cost) { return std::max(cost.actual - cost.ideal, 0.0); }
double idle_instructions(const LineProfile& line) { return line.instructions - line.lane_instructions / 32; }
double cycles_in(const LineProfile& line, Stall stall) { return line.stalls[static_cast<size_t>(stall)]; }

// A line may have harmless accesses too, so its worst one says more than its mean.
AccessCost one_request(const LineProfile& line, const AccessCost& all,
                       const std::optional<WarpAccess>& worst) {
  if (worst && worst->file == line.file && worst->line == line.line)
    return {1, static_cast<double>(worst->actual), static_cast<double>(worst->ideal)};
  return {1, ratio(all.actual, all.requests), ratio(all.ideal, all.requests)};
}

class Adviser {
 public:
  explicit Adviser(const Measurement& kernel)
      : shape_(kernel.shape), profile_(kernel.profile), all_(sum_lines(profile_)) {}

  [[nodiscard]] Result coalesce() const {
    const LineProfile& line = worst([](const LineProfile& each) { return excess(each.global); });
    if (line.global.actual < 1.3 * line.global.ideal) return {};
    const AccessCost cost = one_request(line, line.global, profile_.worst_global);
    if (excess(cost) <= 2) return {};  // as when each half of a warp has a row of its own
    const double waste =
        ratio(excess(all_.global), all_.global.actual + all_.local.actual + all_.shared.actual);
    const double needed = ratio(all_.global.ideal * kSectorBytes, dram_bytes());
    const double gain = saving(waste, {Unit::LoadStore, Unit::L1, Unit::Crossbar, Unit::L2, Unit::Dram},
                               {Stall::LongScoreboard, Stall::MemoryThrottle, Stall::Drain});
    return at(
        line, "coalescing", "Make neighbouring threads touch neighbouring addresses",
        fmt::format("Memory moves in sectors of 32 bytes. A warp touches {:.3g} of them here, where {:.3g} "
                    "would hold its data. Let threadIdx.x pick consecutive elements: swap the indices, "
                    "split an array of structs into arrays, or go through a tile in shared memory.",
                    cost.actual, cost.ideal),
        std::min(gain, 1 - busy(Unit::Dram) * std::min(needed, 1.0)));
  }

  [[nodiscard]] Result avoid_bank_conflicts() const {
    const LineProfile& line = worst([](const LineProfile& each) { return excess(each.shared); });
    if (line.shared.actual < 1.3 * line.shared.ideal) return {};
    const AccessCost cost = one_request(line, line.shared, profile_.worst_shared);
    return at(
        line, "bank-conflicts", "Spread a warp's shared-memory accesses over the banks",
        fmt::format("Shared memory has 32 banks, and lanes that want different words of one bank take "
                    "turns: {:.3g} turns here, where {:.3g} would do. Pad each row by one element, as in "
                    "tile[32][33], or let consecutive threads take consecutive words.",
                    cost.actual, cost.ideal),
        saving(ratio(excess(all_.shared), all_.shared.actual + all_.global.requests),
               {Unit::LoadStore, Unit::L1}, {Stall::ShortScoreboard, Stall::MemoryThrottle, Stall::Barrier}));
  }

  [[nodiscard]] Result converge() const {
    const LineProfile& line = worst(idle_instructions);
    const double waste = ratio(idle_instructions(all_), all_.instructions);
    if (waste < 0.1) return {};
    const double gain = saving(waste, kArithmetic, {Stall::Wait, Stall::MathPipe, Stall::NotSelected});
    const uint32_t threads = shape_.threads_per_block();
    if (const double unfilled = 1 - threads / (32 * std::ceil(threads / 32.0)); unfilled > waste / 2) {
      return at(line, "partial-warps", "Make the block a multiple of 32 threads",
                fmt::format("Threads run in warps of 32, so a block of {} leaves {} of its lanes empty.",
                            threads, format_share(unfilled)),
                gain);
    }
    return at(
        line, "divergence", "Keep the threads of a warp on the same path",
        fmt::format("A warp runs each side of a branch in turn, and loops until its last lane is done. "
                    "Only {:.1f} of 32 lanes are active here. Give neighbouring threads the same kind and "
                    "amount of work.",
                    ratio(line.lane_instructions, line.instructions)),
        gain);
  }

  [[nodiscard]] Result combine_atomics() const {
    const LineProfile& line = worst([](const LineProfile& each) { return each.atomic.actual; });
    if (line.atomic.requests == 0 || profile_.busiest != Unit::Atomics) return {};
    return at(
        line, "atomics", "Combine values before the atomic",
        "Atomics on one address take turns, whichever thread they come from. Add up within the warp (with "
        "shuffles) or the block (in shared memory) first, and let one thread update global memory.",
        saving(kMost, {Unit::Atomics}, {}));
  }

  [[nodiscard]] Result use_floats() const {
    const LineProfile& line = worst(&LineProfile::fp64_instructions);
    if (line.fp64_instructions == 0) return {};
    return at(line, "fp64", "Compute in float, if that is precise enough",
              fmt::format("Double precision keeps its pipe {} busy. A constant such as 0.5 makes a whole "
                          "expression double: write 0.5f.",
                          format_share(busy(Unit::Fp64))),
              saving(kHalf, {Unit::Fp64}, {}));
  }

  [[nodiscard]] Result avoid_division() const {
    const double share = ratio(all_.division_instructions, all_.instructions);
    if (share < 0.1) return {};
    return at(
        worst(&LineProfile::division_instructions), "division", "Avoid divisions and square roots",
        fmt::format("Each becomes a sequence of instructions, {} of all that this kernel runs. Multiply by "
                    "a reciprocal that is computed once, use rsqrtf or __fdividef, or make an integer "
                    "divisor a constant.",
                    format_share(share)),
        saving(share * kMost, kArithmetic, {Stall::Wait, Stall::ShortScoreboard}));
  }

  [[nodiscard]] Result avoid_local_memory() const {
    const double share =
        ratio(all_.local.actual, all_.local.actual + all_.global.actual + all_.shared.actual);
    if (share < 0.1) return {};
    return at(
        worst([](const LineProfile& each) { return each.local.actual; }), "local-memory",
        "Keep each thread's arrays in registers",
        "An array that is indexed by a variable lives in local memory, which is as slow as global memory. "
        "Unroll its loops so that every index is a constant, or move it to shared memory.",
        saving(share, {Unit::LoadStore, Unit::L1, Unit::Crossbar, Unit::L2},
               {Stall::LongScoreboard, Stall::MemoryThrottle}));
  }

  [[nodiscard]] Result reuse_loads() const {
    const double reuse = ratio(all_.global.ideal * kSectorBytes, dram_bytes());
    if (reuse < 4 || profile_.traffic.global_loads < 4 * profile_.traffic.global_stores) return {};
    return at(
        worst([](const LineProfile& each) { return each.global.ideal; }), "reuse",
        "Load data once, and share it",
        "Threads load the same data through the caches many times over. Let each block load a tile into "
        "shared memory once, and let each thread compute several results from what it holds in registers.",
        saving(kHalf * ratio(all_.global.ideal, all_.global.actual + all_.shared.actual),
               {Unit::LoadStore, Unit::L1, Unit::Crossbar, Unit::L2}, {}));
  }

  [[nodiscard]] Result reuse_shared_loads() const {
    const double share = ratio(all_.shared.ideal, all_.shared.actual + all_.global.actual);
    if (share < 0.5 || std::max(busy(Unit::L1), busy(Unit::LoadStore)) < 0.5) return {};
    return at(
        worst([](const LineProfile& each) { return each.shared.ideal; }), "register-tiling",
        "Do more work for each shared-memory access",
        "Shared memory cannot keep up with the arithmetic. Let each thread keep values in registers and "
        "compute several results from them, such as a 4×4 patch, or pass values on with shuffles.",
        saving(kHalf * share, {Unit::LoadStore, Unit::L1}, {}));
  }

  [[nodiscard]] Result move_fewer_bytes() const {
    if (profile_.bound != Bound::Throughput || profile_.busiest != Unit::Dram) return {};
    const double needed = std::min(ratio(all_.global.ideal * kSectorBytes, dram_bytes()), 1.0);
    return at(
        worst([](const LineProfile& each) { return each.global.actual; }), "fewer-bytes", "Move fewer bytes",
        fmt::format("DRAM already delivers {}, so only less traffic can help. Use a smaller type, or merge "
                    "this kernel with the one that makes or uses its data.",
                    format_quantity(dram_bytes() / profile_.nanoseconds * 1e9, "B/s")),
        saving(kHalf * kHalf * needed, {Unit::Dram, Unit::L2, Unit::Crossbar}, {}));
  }

  [[nodiscard]] Result overlap_loads() const {
    if (!is_waiting() || share_of({Stall::LongScoreboard}) < 0.3) return {};
    return at(
        worst([](const LineProfile& each) { return cycles_in(each, Stall::LongScoreboard); }),
        "memory-latency", "Have more loads in flight",
        fmt::format("A load takes hundreds of cycles, and warps spend {} of their time waiting for one. "
                    "Load several independent values before using any: unroll the loop, give each thread "
                    "more elements, or load float4.",
                    format_share(share_of({Stall::LongScoreboard}))),
        kHalf * share_of({Stall::LongScoreboard}) * headroom());
  }

  [[nodiscard]] Result shorten_chains() const {
    if (!is_waiting() || share_of({Stall::Wait}) < 0.3) return {};
    return at(
        worst([](const LineProfile& each) { return cycles_in(each, Stall::Wait); }), "dependency-chain",
        "Give each thread independent work",
        "Each instruction here waits for the result of the one before. Keep several partial results, or "
        "work on several elements at once, so that their instructions overlap.",
        kHalf * share_of({Stall::Wait}) * headroom());
  }

  [[nodiscard]] Result synchronize_less() const {
    if (share_of({Stall::Barrier}) < 0.2) return {};
    return at(worst([](const LineProfile& each) { return cycles_in(each, Stall::Barrier); }), "barriers",
              "Wait less at barriers",
              fmt::format("Warps spend {} of their time waiting for the slowest warp of their block. Do more "
                          "between barriers, share the work evenly, or use shuffles once one warp is left.",
                          format_share(share_of({Stall::Barrier}))),
              kHalf * share_of({Stall::Barrier}) * headroom());
  }

  [[nodiscard]] Result fill_the_gpu() const {
    const Occupancy& occupancy = profile_.occupancy;
    if (!is_waiting() || occupancy.waves > 0.5) return {};
    return at(
        hottest(), "small-grid", "Launch more threads",
        fmt::format("The GPU can hold {} of this size at once, and the grid has {}. Split the work more "
                    "finely, so that every SM has warps to run while others wait.",
                    counted(occupancy.blocks_per_sm * profile_.sampling.sms, "block", "blocks"),
                    format_count(shape_.blocks())),
        kMost * (1 - occupancy.waves) * headroom());
  }

  [[nodiscard]] Result raise_occupancy() const {
    const Occupancy& occupancy = profile_.occupancy;
    if (!is_waiting() || occupancy.theoretical > 0.6 || occupancy.waves < 1) return {};
    const char* remedy = "Use larger blocks, such as 256 threads.";
    if (occupancy.limit == OccupancyLimit::Registers)
      remedy = "Use fewer registers: __launch_bounds__ sets a limit.";
    if (occupancy.limit == OccupancyLimit::SharedMemory) remedy = "Use less shared memory for each thread.";
    return at(hottest(), "occupancy", "Fit more warps on each SM",
              fmt::format("An SM hides waiting by running other warps, but only {} of its warp slots can be "
                          "filled. {}",
                          format_share(occupancy.theoretical), remedy),
              (1 - occupancy.theoretical) * headroom());
  }

  [[nodiscard]] Result even_out_waves() const {
    const double waves = profile_.occupancy.waves;
    const double unfilled = 1 - ratio(waves, std::ceil(waves));
    if (waves <= 1 || unfilled < 0.15) return {};
    return at(
        hottest(), "tail", "Even out the last wave of blocks",
        fmt::format("The grid is {:.2f} times what the GPU holds at once, so its last blocks run on a "
                    "mostly empty GPU. Launch fewer blocks that loop over the data, or many more small ones.",
                    waves),
        unfilled * headroom());
  }

  [[nodiscard]] Result use_fewer_blocks() const {
    if (profile_.bound != Bound::Throughput || profile_.busiest != Unit::BlockLaunch) return {};
    return at(hottest(), "short-blocks", "Give each block more to do",
              "Blocks end as fast as the GPU can start them. Use larger blocks, or let each thread loop over "
              "several elements.",
              saving(kMost, {Unit::BlockLaunch}, {}));
  }

  [[nodiscard]] Result launch_less() const {
    if (profile_.bound != Bound::Launch) return {};
    return at(
        hottest(), "short-kernel", "Do more in each launch",
        "Any launch costs a few microseconds, which is most of this one. Merge it with its neighbours, give "
        "it more data at once, or replay the launches as a CUDA graph.",
        kHalf);
  }

 private:
  static constexpr Units kArithmetic = {Unit::Issue, Unit::Fp32, Unit::Fp64, Unit::Integer,
                                        Unit::SpecialFunction};

  [[nodiscard]] double busy(Unit unit) const {
    return std::min(profile_.utilisation[static_cast<size_t>(unit)], 1.0);
  }
  [[nodiscard]] double headroom() const { return 1 - busy(profile_.busiest); }
  [[nodiscard]] double dram_bytes() const {
    return profile_.traffic.dram_reads + profile_.traffic.dram_writes;
  }
  [[nodiscard]] bool is_waiting() const {
    return profile_.bound == Bound::Latency || profile_.bound == Bound::SmallGrid;
  }

  [[nodiscard]] double share_of(Stalls stalls) const {
    double cycles = 0;
    for (const Stall stall : stalls) cycles += cycles_in(all_, stall);
    return ratio(cycles, total_cycles(all_.stalls));
  }

  // If a share of the units' work goes, and with it that share of these stalls.
  [[nodiscard]] double saving(double waste, Units units, Stalls stalls) const {
    double relieved = 0;
    double others = 0;
    for (size_t index = 0; index < kUnits; ++index) {
      const auto unit = static_cast<Unit>(index);
      double& most = std::ranges::count(units, unit) != 0 ? relieved : others;
      most = std::max(most, busy(unit));
    }
    const double waiting = profile_.bound == Bound::Launch ? 0 : kHalf * share_of(stalls) * headroom();
    return std::min(waste * (relieved + waiting), 1 - others);
  }

  template <class Cost>
  [[nodiscard]] const LineProfile& worst(Cost cost) const {
    return profile_.lines.empty() ? all_ : *std::ranges::max_element(profile_.lines, {}, cost);
  }

  [[nodiscard]] const LineProfile& hottest() const {
    return worst([](const LineProfile& each) { return each.line != 0 ? total_cycles(each.stalls) : 0; });
  }

  static Advice at(const LineProfile& line, std::string_view kind, std::string title, std::string text,
                   double saving) {
    return {kind, std::move(title), std::move(text), saving, line.file, line.line};
  }

  const LaunchShape& shape_;
  const KernelProfile& profile_;
  LineProfile all_;
};

constexpr std::array kRules = {
    &Adviser::coalesce,           &Adviser::avoid_bank_conflicts, &Adviser::converge,
    &Adviser::combine_atomics,    &Adviser::use_floats,           &Adviser::avoid_division,
    &Adviser::avoid_local_memory, &Adviser::reuse_loads,          &Adviser::reuse_shared_loads,
    &Adviser::move_fewer_bytes,   &Adviser::overlap_loads,        &Adviser::shorten_chains,
    &Adviser::synchronize_less,   &Adviser::fill_the_gpu,         &Adviser::raise_occupancy,
    &Adviser::even_out_waves,     &Adviser::use_fewer_blocks,     &Adviser::launch_less};

std::vector<Advice> best_of(std::vector<Advice> all) {
  std::erase_if(all, [](const Advice& advice) { return advice.saving < kLeastSaving; });
  std::ranges::sort(all, std::greater(), &Advice::saving);
  all.resize(std::min(all.size(), kMostAdvice));
  return all;
}

}  // namespace

std::vector<Advice> advise(const Measurement& kernel) {
  const Adviser adviser(kernel);
  std::vector<Advice> all;
  for (const auto rule : kRules) {
    if (Result advice = (adviser.*rule)()) all.push_back(std::move(*advice));
  }
  return best_of(std::move(all));
}

std::vector<Advice> advise(const ProfileSummary& summary) {
  constexpr double kLargeCopyBytes = 1e5;
  double pageable = 0;
  double faults = 0;
  for (const WorkTotal& work : summary.work) {
    if (work.is_pageable && work.bytes > kLargeCopyBytes * work.count) pageable += work.total;
    if (work.kind == SpanKind::Migration) faults += work.total;
  }
  return best_of(
      {{"pageable-copies", "Copy from and to pinned memory",
        fmt::format("Copies of pageable memory take {}. They go through a buffer of the driver's and hold up "
                    "the host. Memory from cudaMallocHost is copied faster, and while kernels run.",
                    format_time(pageable)),
        kHalf * ratio(pageable, summary.run_time)},
       {"page-faults", "Prefetch managed memory",
        fmt::format(
            "Moving managed memory page by page, as it is touched, takes {}. cudaMemPrefetchAsync moves "
            "it in bulk.",
            format_time(faults)),
        kHalf * ratio(faults, summary.run_time)}});
}

}  // namespace heddle::report
