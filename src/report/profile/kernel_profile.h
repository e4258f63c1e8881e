// What the timing model predicts of one kernel launch, as plain data. Counts are for the whole grid, also
// when only a sample of it was simulated.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace heddle::report {

// Why a warp did not issue in a cycle. These are Nsight Compute's warp states.
enum class Stall : uint8_t {
  Selected,         // it did issue
  NotSelected,      // another warp did
  Wait,             // for a result of fixed latency, or a branch
  MathPipe,         // its pipe was busy
  ShortScoreboard,  // for shared memory, a shuffle or the special-function unit
  LongScoreboard,   // for global, local or texture memory
  MemoryThrottle,   // the load/store unit's queue was full
  Barrier,
  Membar,
  Gmma,      // for a warpgroup's matrix products
  Sleeping,  // in nanosleep, or for an mbarrier
  Drain,     // after its exit, for its stores
};
inline constexpr size_t kStalls = static_cast<size_t>(Stall::Drain) + 1;
using StallCycles = std::array<double, kStalls>;  // summed over warps, and indexed by Stall

// The parts of the GPU that have a peak rate.
enum class Unit : uint8_t {
  Issue,
  Fp32,
  Fp64,
  Integer,
  SpecialFunction,
  Tensor,
  LoadStore,  // the pipe that takes memory instructions
  L1,         // its tags and data banks, which shared memory uses too
  Texture,
  Crossbar,
  L2,
  Atomics,  // the busiest L2 slice's atomic unit
  Dram,
  BlockLaunch,
};
inline constexpr size_t kUnits = static_cast<size_t>(Unit::BlockLaunch) + 1;

enum class Bound : uint8_t {
  Throughput,  // of KernelProfile::busiest
  Latency,     // no unit is near its peak: the warps mostly wait
  SmallGrid,   // the same, and the grid leaves SMs empty
  Launch,      // the kernel is so short that starting it takes most of the time
};

enum class OccupancyLimit : uint8_t { Warps, Blocks, Registers, SharedMemory };

struct Occupancy {
  uint32_t registers_per_thread = 0;
  uint32_t shared_bytes_per_block = 0;  // static and dynamic
  uint32_t blocks_per_sm = 0;
  OccupancyLimit limit = OccupancyLimit::Warps;
  double theoretical = 0;  // resident warps over the most that an SM holds, from 0 to 1
  double achieved = 0;
  double waves = 0;  // the grid over the blocks that the GPU holds at once
};

struct Sampling {
  uint64_t blocks = 0;
  uint64_t simulated_blocks = 0;  // it sampled if these are fewer
  uint32_t sms = 0;
  uint32_t simulated_sms = 0;
  bool is_cut_short = false;  // long-running blocks were timed over their first part only

  [[nodiscard]] bool is_sampled() const { return simulated_blocks < blocks || is_cut_short; }
};

// Bytes over each link.
struct Traffic {
  double global_loads = 0;  // between the SMs and L1, in whole sectors
  double global_stores = 0;
  double local_loads = 0;
  double local_stores = 0;
  double texture_loads = 0;
  double shared_loads = 0;  // between the SMs and shared memory
  double shared_stores = 0;
  double l2_to_sm = 0;
  double sm_to_l2 = 0;
  double dram_reads = 0;
  double dram_writes = 0;
  double host_reads = 0;  // of pinned host memory, over PCIe
  double host_writes = 0;
};

// One kind of arithmetic, for a roofline. A fused multiply-add counts as two operations.
struct Arithmetic {
  double operations = 0;
  double peak_per_second = 0;
};

struct Roofline {
  Arithmetic fp16, fp32, fp64, tensor;
  double dram_bytes_per_second = 0;  // the peaks
  double l2_bytes_per_second = 0;
};

// A block's stay on an SM, in nanoseconds from the start of the kernel.
struct BlockSpan {
  uint64_t block = 0;  // its linear index
  uint32_t sm = 0;
  double start = 0;
  double end = 0;
};

// Requests are warp instructions. Their cost is in sectors for global and local memory, and in wavefronts
// for shared memory; `ideal` is the least that the same bytes could cost.
struct AccessCost {
  double requests = 0;
  double actual = 0;
  double ideal = 0;
};

// Code that was inlined from the toolkit's headers counts at the line that called it.
struct LineProfile {
  std::string file;  // empty without line information; `line` is then the PTX's
  uint32_t line = 0;
  double instructions = 0;       // warp instructions
  double lane_instructions = 0;  // the same, times their active lanes
  StallCycles stalls{};          // of warps whose next instruction was on this line
  AccessCost global, local, shared, atomic;
  double fp64_instructions = 0;
  double division_instructions = 0;  // those that divisions and square roots expand to
};

// One warp's addresses at one instruction.
struct WarpAccess {
  std::string file;
  uint32_t line = 0;
  bool is_store = false;
  uint32_t bytes_per_lane = 0;
  uint32_t lanes = 0;  // a bit for each that is active
  // Shared addresses are offsets in the block's shared memory. Global ones count from the start of the
  // lowest 128-byte line that the warp touches, and gaps between 2 MiB pages are not to scale.
  std::array<uint64_t, 32> addresses{};
  uint32_t actual = 0;  // as in AccessCost
  uint32_t ideal = 0;
};

struct KernelProfile {
  double nanoseconds = 0;                 // gpu__time_duration.sum
  std::map<std::string, double> metrics;  // under Nsight Compute's names, in base units
  Sampling sampling;

  Bound bound = Bound::Latency;
  Unit busiest = Unit::Issue;
  std::array<double, kUnits> utilisation{};  // from 0 to 1 over the kernel's time, indexed by Unit
  Occupancy occupancy;
  StallCycles stalls{};
  Traffic traffic;
  Roofline roofline;

  std::vector<BlockSpan> blocks;   // of simulated blocks, by start; at most kMaxBlockSpans
  std::vector<LineProfile> lines;  // by file and line
  // The accesses that waste the most over the whole kernel, if any wastes at all.
  std::optional<WarpAccess> worst_global, worst_shared;

  static constexpr size_t kMaxBlockSpans = 4096;
};

}  // namespace heddle::report
