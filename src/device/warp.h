// A warp: 32 lanes, their local memory, and the splits that they are scheduled in.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <string>
#include <vector>

#include "device/aligned_bytes.h"
#include "device/barrier.h"
#include "device/split.h"

namespace heddle::device {

class Block;

// What came of giving something a turn. Of several outcomes, the greatest describes them all.
enum class Progress : uint8_t {
  None,          // it is blocked, or has finished
  Advanced,      // as far as a barrier or its end
  PollingBlock,  // see Yield
  Preempted,
  PollingGrid,
};

class Warp {
 public:
  Warp(Block& block, unsigned index);
  Warp(const Warp&) = delete;
  Warp& operator=(const Warp&) = delete;

  // Makes room for a kernel. start() then runs it from the beginning, as often as needed.
  void prepare(const Routine& entry, LaneMask lanes);
  void start() {
    main_.alive = main_.warp_lanes;
    main_.fuel = kFullFuel;
    main_.watched = nullptr;
    main_.calls[0].header() = {0, 0, main_.warp_lanes};
    has_dynamic_stack_ = false;
  }

  // Runs until every lane has finished, is waiting or is out of fuel. Throws Fault.
  inline Progress resume();
  // Goes on from where its routine has just returned. Throws Fault.
  Progress resume_after(Yield yield);

  // Whether it has exited, or is in one piece, in the kernel itself, and free to run.
  [[nodiscard]] bool can_join_convoy() const {
    return others_.empty() && main_.depth == 1 && !main_.is_blocked();
  }
  // Returns what the warp before it is to point to.
  SplitState* join_convoy(SplitState* next) {
    main_.next = next;
    main_.frame = main_.calls[0].frame.data();
    main_.watched = nullptr;
    if (main_.alive == 0) main_.calls[0].header().resume_point = kExited;
    return &main_;
  }
  void leave_convoy() { main_.next = nullptr; }
  [[nodiscard]] bool gave_way() const { return main_.gave_way != 0; }
  // Its routine has stopped with all its lanes at a plain barrier.
  inline void wait_at_barrier();

  [[nodiscard]] Block& block() const { return block_; }
  [[nodiscard]] unsigned index() const { return main_.warp_index; }
  // The lanes that have not exited.
  [[nodiscard]] LaneMask live() const;
  // Whether some of them are waiting for nothing.
  [[nodiscard]] bool can_run() const;
  // The split that is running, or last ran.
  [[nodiscard]] const Split& current() const { return *current_; }
  // Those that have live lanes.
  [[nodiscard]] std::vector<const Split*> splits() const;
  [[nodiscard]] std::string describe_waits() const;

  [[nodiscard]] std::byte* local_word(uint32_t address, unsigned lane) {
    return local_.words + (size_t{address} / 4 * kWarpSize + lane) * 4;
  }
  [[nodiscard]] uint32_t local_bytes() const { return local_.bytes_per_lane; }
  void grow_local_memory(uint32_t bytes_per_lane);
  // How far alloca has moved each lane's stack. It counts only above the running function's frame.
  std::array<uint32_t, kWarpSize>& dynamic_stack_tops();

  // Some lanes of the split reach a barrier. The warp arrives once all its live lanes have.
  void arrive(Split& split, const BarrierArrival& arrival);
  void leave_barrier(const BarrierResult& result) {
    barrier_result_ = result;
    ++barriers_left_;
  }
  [[nodiscard]] const BarrierResult& barrier_result() const { return barrier_result_; }

 private:
  Yield step(Split& split) {
    Activation& call = split.top();
    return call.routine->code.load()(&split, call.frame.data(), &block_state_);
  }
  Progress run(Split& split, Yield yield);
  Progress after_yield(Split& split, Yield yield);
  Progress resume_splits();
  void separate(Split& split, LaneMask staying);
  void separate_by_members(Split& split);
  void merge_splits();
  bool hold_meetings();
  void complete_arrival();
  template <class Visit>
  void for_each_split(Visit visit);

  Block& block_;
  BlockState& block_state_;
  Split main_;
  std::list<Split> others_;
  Split* current_ = &main_;

  AlignedBytes local_storage_;
  LocalMemory local_;
  bool has_dynamic_stack_ = false;
  std::array<uint32_t, kWarpSize> dynamic_stack_tops_{};

  BarrierArrival gathering_;  // until all the live lanes are in it
  BarrierResult barrier_result_;
  uint32_t barriers_left_ = 0;
};

}  // namespace heddle::device
