// A split is the set of a warp's lanes that are scheduled together. A warp starts as one. When some
// lanes must wait and the others need not, it is cut in two, each with a copy of the frames; splits
// that come to the same place in the same state merge again. This is independent thread scheduling.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "device/aligned_bytes.h"
#include "device/meeting.h"
#include "device/routine.h"

namespace heddle::device {

class Warp;

// One call of a routine.
struct Activation {
  const Routine* routine = nullptr;
  AlignedBytes frame;
  uint32_t stack_used = 0;        // with its callers, as the card counts it
  uint32_t call_instruction = 0;  // of its latest call
  uint32_t callee_base = 0;       // where that call's local memory starts
  LaneMask alive_before = 0;      // the split's live lanes when it was called

  [[nodiscard]] FrameHeader& header() { return *reinterpret_cast<FrameHeader*>(frame.data()); }
  [[nodiscard]] const FrameHeader& header() const {
    return *reinterpret_cast<const FrameHeader*>(frame.data());
  }
};

struct Split : SplitState {
  Warp* warp = nullptr;
  // The first `depth` are in use. A call through a pointer stacks one for each distinct target.
  std::vector<Activation> calls;
  size_t depth = 0;

  // It cannot run while it has a meeting to attend, or while *watched is still `seen`.
  std::shared_ptr<Meeting> meeting;
  const uint32_t* watched = nullptr;
  uint32_t seen = 0;

  // An operation with Effect::Suspends sets this to end the warp's turn. Unlike a wait, it parts no lanes.
  bool is_pausing = false;

  uint32_t polls = 0;  // how long its active lanes have kept the others waiting
  LaneMask last_polled = 0;

  [[nodiscard]] Activation& top() { return calls[depth - 1]; }
  [[nodiscard]] const Activation& top() const { return calls[depth - 1]; }
  [[nodiscard]] bool is_blocked() const {
    return meeting != nullptr || (watched != nullptr && *watched == seen);
  }

  // For an operation with Effect::Suspends: its lanes go on once the counter has changed.
  void wait_for_change(const uint32_t& counter) {
    watched = &counter;
    seen = counter;
  }

  void push(const Routine& routine, LaneMask lanes, uint32_t local_base, uint32_t stack_used) {
    if (calls.size() == depth) calls.emplace_back();
    Activation& callee = calls[depth++];
    callee.routine = &routine;
    callee.stack_used = stack_used;
    callee.callee_base = 0;
    callee.alive_before = alive;
    callee.frame.grow_to(routine.frame.size);
    callee.header() = {0, local_base, lanes};
  }

  // Drops all other lanes from every frame.
  void keep_only(LaneMask lanes);
  // Returns from a call. Lanes that exited in it do not come back.
  void pop() {
    if (calls[--depth].alive_before != alive) keep_only(alive);
  }
  // Takes over the other's lanes, if both are at the same place and agree on every live scalar.
  bool try_merge(const Split& other);

  // Where it is, and the calls that led there.
  [[nodiscard]] std::string describe_place() const;
};

}  // namespace heddle::device
