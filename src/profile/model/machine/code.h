// A function as the card would run it: operations that stand for machine instructions, in the order of issue.
// As on the card, a result of fixed latency is covered by a stall count, and any other by a scoreboard.
#pragma once

#include <cstdint>
#include <vector>

#include "report/profile/kernel_profile.h"

namespace heddle::profile::model {

using report::Stall;

// A scheduler's pipes. Fp32 goes to either half of the FMA pipe, and Multiply only to the heavy half.
enum class Pipe : uint8_t { None, Fp32, Multiply, Alu, Half, Fp64, Special, Tensor, Memory };
inline constexpr size_t kPipes = static_cast<size_t>(Pipe::Memory) + 1;

enum class Action : uint8_t {
  Compute,
  Load,
  Store,
  Atomic,
  AsyncCopy,
  Texture,
  Constant,  // at an address in a register
  Exchange,  // one wavefront of the load/store unit, as for a shuffle
  WarpgroupProduct,
  Commit,
  Wait,
  Arrive,
  Barrier,
  ClusterWait,
  Fence,
  Sleep,
};

// The kinds of asynchronous work that a warp commits and waits for in groups.
enum class Group : uint8_t { Copies, BulkStores, Products };
inline constexpr size_t kGroups = 3;

// Shared memory counts without conflicts at one address, and adds floats in a loop of compare-and-swap.
enum class AtomicKind : uint8_t { Integer, Count, Float };

// Intervals are in ticks, since some pipes take a fraction of a cycle more than a whole number.
inline constexpr unsigned kTicksPerCycle = 16;

struct Operation {
  Action action = Action::Compute;
  Pipe pipe = Pipe::None;
  Stall reason = Stall::ShortScoreboard;  // for the time spent in its waits
  Group group = Group::Copies;
  AtomicKind atomic = AtomicKind::Integer;
  bool bypasses_l1 = false;
  uint16_t stall = 1;     // cycles until the warp may issue again
  uint16_t interval = 0;  // for which it holds its pipe
  uint16_t latency = 0;
  uint16_t slot = 0;      // of the scoreboard, where its result is awaited; nothing waits at slot 0
  uint16_t argument = 0;  // which of the segment's accesses it makes, or how many groups a Wait spares
  uint16_t waits = 0;
  uint32_t first_wait = 0;  // index into Code::waits
};

enum class Precision : uint8_t { None, Fp16, Fp32, Fp64, Tensor };

// What only the report needs of an operation.
struct Origin {
  uint32_t instruction = 0;
  Precision precision = Precision::None;
  bool is_division = false;
  uint32_t arithmetic = 0;  // operations for each lane
};

// Operations that always run together.
struct Segment {
  uint32_t first = 0;  // index into Code::operations
  uint32_t end = 0;
  uint32_t accesses = 0;
  uint32_t next = 0;      // the segment that follows without a jump
  uint32_t rolled = 0;    // itself, unless it stands for kUnrolling turns of that one
  uint32_t unrolled = 0;  // likewise

  [[nodiscard]] uint32_t size() const { return end - first; }
};

inline constexpr unsigned kUnrolling = 4;

struct Code {
  std::vector<Operation> operations;
  std::vector<Origin> origins;    // of each operation
  std::vector<Segment> segments;  // one for each span of the outline, and then the unrolled ones
  std::vector<uint16_t> waits;    // slots
  uint32_t slots = 1;
};

}  // namespace heddle::profile::model
