// The clusters, blocks and warps that are on SMs: the engine's own, and where the model has got to with each.
// The engine knows who waits for whom; the model only adds when.
#pragma once

#include <array>
#include <optional>
#include <unordered_map>
#include <vector>

#include "device/access.h"
#include "device/cluster.h"
#include "profile/model/trace/tally.h"

namespace heddle::profile::model {

class ResidentCluster;
class WarpScheduler;

// When the groups of one kind of asynchronous work are complete.
class GroupTimes {
 public:
  void add(Cycle done) { open_ = std::max(open_, done); }
  void commit() { committed_[count_++ % committed_.size()] = open_; }
  [[nodiscard]] Cycle all() const { return open_; }
  [[nodiscard]] Cycle all_but(unsigned spared) const {
    return spared < std::min<uint64_t>(count_, committed_.size())
               ? committed_[(count_ - 1 - spared) % committed_.size()]
               : 0;
  }

 private:
  Cycle open_ = 0;
  uint64_t count_ = 0;
  std::array<Cycle, 16> committed_{};
};

struct ResidentBlock {
  ResidentCluster* cluster = nullptr;
  uint64_t index = 0;  // in the grid
  unsigned sm = 0;
  unsigned live_warps = 0;
  Cycle barrier_done = 0;  // when the latest arrival can release its barrier
  Cycle start = 0;         // these two count the time that was skimmed
  Cycle end = 0;
};

// What each issue needs comes first, as the warps of a whole GPU do not fit in the host's caches.
struct alignas(64) TimedWarp {
  // It cannot issue before that time.
  void hold(Cycle until, Stall why) {
    if (until > held_until) held_for = why;
    held_until = std::max(held_until, until);
  }

  // The operations that are left of its step. With none, it is next resumed.
  const Operation* next = nullptr;
  const Operation* end = nullptr;
  OperationTally* tally = nullptr;  // of the next
  const uint16_t* waits = nullptr;
  const Access* accesses = nullptr;
  WarpScheduler* scheduler = nullptr;
  uint32_t place = 0;  // in the scheduler
  Stall held_for = Stall::Wait;
  bool is_at_barrier = false;
  bool is_waiting = false;  // for other warps
  bool is_asleep = false;
  Cycle since = 0;  // the first cycle that it has not been charged for
  Cycle held_until = 0;
  Cycle operands_ready = 0;
  double fetched = 0;  // when the next operation is out of a cold instruction cache
  std::vector<Cycle> scoreboard;

  Cycle served = 0;  // when the load/store unit is done with its accesses
  uint32_t steps_taken = 0;
  uint16_t next_access = 0;  // about where in the trace it is
  uint16_t next_request = 0;

  Step last_step;
  device::Warp* engine = nullptr;
  ResidentBlock* block = nullptr;
  Trace trace;
  uint32_t slot = 0;                // in its SM, which places its local memory
  std::optional<uint32_t> awaited;  // the mbarrier that it has tested in vain
  Cycle stored = 0;                 // when its writes have been answered
  std::array<GroupTimes, kGroups> groups;
};

class ResidentCluster {
 public:
  explicit ResidentCluster(const device::Launch& launch);

  void start(uint64_t index);
  [[nodiscard]] std::span<ResidentBlock> blocks() { return blocks_; }
  [[nodiscard]] std::span<TimedWarp> warps_of(const ResidentBlock& block);

  // After a warp's turn: wakes those that it has released. Throws KernelFailure if all are left waiting.
  void settle(TimedWarp& warp, Cycle now);
  // Returns whether it was the last. Throws KernelFailure.
  bool leave(TimedWarp& warp, Cycle now);
  void wait(TimedWarp& warp, Cycle now);
  // Warps that keep polling may be waiting for a copy.
  void note_poll();

  [[nodiscard]] Cycle barrier_done() const { return barrier_done_; }
  // An mbarrier's phase cannot end before all that signalled it has happened.
  void signal(uint32_t mbarrier, Cycle now, Cycle done);
  [[nodiscard]] Cycle signalled(uint32_t mbarrier) { return mbarriers_[mbarrier]; }

 private:
  void wake_released(std::span<TimedWarp> warps, Cycle now);
  void check_for_deadlock(Cycle now);

  const device::Launch& launch_;
  device::Cluster engine_;
  std::vector<ResidentBlock> blocks_;
  std::vector<TimedWarp> warps_;
  unsigned live_ = 0;
  unsigned waiting_ = 0;
  unsigned polls_ = 0;
  Cycle barrier_done_ = 0;
  std::unordered_map<uint32_t, Cycle> mbarriers_;
};

// The part of a shared address that is the same in every block of a cluster.
constexpr uint32_t offset_in_block(uint32_t address) { return address % (1U << device::kSharedOffsetBits); }

}  // namespace heddle::profile::model
