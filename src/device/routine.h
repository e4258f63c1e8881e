// The contract between the engine and generated code. A routine is one PTX function, compiled to run
// the lanes of a warp together. It keeps its registers in a frame, not on the host's stack, so it can
// return at any wait and be resumed, copied or merged later.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "device/geometry.h"
#include "device/page_table.h"
#include "device/window_cache.h"

namespace heddle::device {

// Why a routine returned.
enum class Yield : uint32_t {
  Finished,      // every lane has returned or exited
  Barrier,       // the active lanes are at a plain __syncthreads()
  Suspended,     // an operation has said what comes next: a wait, or a call
  PollingBlock,  // out of fuel in a loop that may be waiting for its own block or cluster
  PollingGrid,   // the same, for a loop that may be waiting for anything
  Preempted,     // out of fuel in any other loop
};

// A split's fuel when it is full. One turn of an ordinary loop burns 1, and it runs out below zero.
inline constexpr int32_t kFullFuel = (1 << 16) - 1;

// A warp's local memory is interleaved as on the card: word w of lane l is word 32 w + l of the warp.
struct LocalMemory {
  std::byte* words = nullptr;
  uint32_t bytes_per_lane = 0;
};

// What generated code reads and writes of the lanes that it runs.
struct SplitState {
  LaneMask alive = 0;        // its lanes that have not exited
  LaneMask active = 0;       // those that were running when it yielded
  uint32_t instruction = 0;  // where it last yielded, or called an operation
  int32_t fuel = kFullFuel;
  uint32_t warp_index = 0;
  LaneMask warp_lanes = 0;  // those that its warp starts with
  const LocalMemory* local = nullptr;
  // Set only during a convoy.
  SplitState* next = nullptr;
  std::byte* frame = nullptr;
  uint32_t gave_way = 0;  // whether its last turn ended in that, rather than at a barrier
};

// In a convoy a kernel's routine does not return when a warp exits or reaches a plain barrier with all its
// lanes. It goes on to the next warp, after the last to the next round, and after the last round to the
// next block along x. Any other yield ends the convoy, and leaves the rest to the engine. A routine that
// cannot yield may take the warps of those blocks in any order.
//
// A warp may also give way in a loop, and go on in the next round. If another is then at a barrier, the
// convoy ends with that round.
struct Convoy {
  SplitState* first = nullptr;    // null unless one is under way
  SplitState* current = nullptr;  // null once the last block has finished
  uint32_t is_starting = 0;       // whether this round starts each warp, rather than resumes it
  uint32_t has_arrivals = 0;      // whether some warp of this round is at the barrier
  uint32_t has_given_way = 0;     // whether some has done that
  uint32_t first_x = 0;           // of its blocks
  uint32_t last_x = 0;
};

// What generated code knows of its block.
struct BlockState {
  const PageTable::Entry* pages = nullptr;
  const std::byte* parameters = nullptr;
  const Address* symbols = nullptr;
  std::byte* shared = nullptr;
  uint32_t shared_bytes = 0;
  uint32_t shared_window = 0;  // the shared address of `shared`
  Dim3 index;
  Dim3 grid;
  Convoy convoy;
  WindowCache windows;
};

// The resume point by which a convoy knows a warp that has exited.
inline constexpr uint32_t kExited = UINT32_MAX;

struct FrameHeader {
  uint32_t resume_point;  // 0 to start
  uint32_t local_base;    // the local address of the function's variables
  LaneMask entering;      // the first of the frame's lane masks
};

// A frame is its header, then four areas in this order. Each field is the offset where one ends.
struct FrameLayout {
  uint32_t masks_end;    // lane masks: predicates, and the lanes that wait at each basic block
  uint32_t scalars_end;  // 8 bytes for each value that the lanes share
  uint32_t words_end;    // 4 bytes a lane
  uint32_t size;         // 8 bytes a lane
};

inline constexpr size_t kFrameAlignment = 64;

// The card does not fault on an access that strays a little from a thread's local variables, so this
// many bytes on either side of them are valid here too.
inline constexpr uint32_t kLocalMargin = 256;

class Routine {
 public:
  using Code = Yield(SplitState*, std::byte* frame, BlockState*);

  virtual ~Routine() = default;

  // The offsets of the scalars that matter from a resume point on.
  [[nodiscard]] virtual std::span<const uint32_t> live_scalars(uint32_t resume_point) const = 0;
  [[nodiscard]] virtual std::string describe_place(uint32_t instruction) const = 0;

  std::atomic<Code*> code = nullptr;  // may be replaced by better between any two calls
  FrameLayout frame{};
  uint32_t local_bytes = 0;  // of each lane's local memory, with the room for passing arguments
  uint32_t stack_bytes = 0;  // what that counts against the card's limit
};

// A kernel, compiled for one shape of block.
class Kernel {
 public:
  virtual ~Kernel() = default;

  // A worker has spent so long on it. This may take the time to compile it again.
  virtual void note_time(std::chrono::nanoseconds spent) = 0;

  std::string name;  // as in the PTX
  const Routine* entry = nullptr;
  const Address* symbols = nullptr;
  uint32_t dynamic_shared_start = 0;
  uint32_t static_stack_bytes = 0;  // of its deepest chain of calls without recursion
  bool may_wait_for_other_blocks = false;
  bool runs_convoys = false;
  // Whether a block leaves nothing in the engine that must be cleared before the next can start.
  bool leaves_no_state = false;
  std::atomic<uint32_t> nanoseconds_per_cluster = 0;  // as last measured; 0 before the first launch
};

}  // namespace heddle::device
