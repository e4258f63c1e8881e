// One of an SM's schedulers, with its pipes. It issues one instruction a cycle: from the warp that issued
// last if that can go on, and otherwise from the youngest that can.
#pragma once

#include <array>
#include <vector>

#include "profile/model/machine/code.h"
#include "profile/model/memory/request.h"
#include "profile/model/memory/server.h"

namespace heddle::profile::model {

struct TimedWarp;

class WarpScheduler {
 public:
  void add(TimedWarp& warp);
  void remove(const TimedWarp& warp);
  // Says when a warp's next instruction has all that it needs, but for its pipe.
  void announce(const TimedWarp& warp, Cycle ready, Pipe pipe);

  // What happens next, unless a warp is woken first.
  [[nodiscard]] Cycle next_time() const { return next_time_; }
  [[nodiscard]] TimedWarp& next_warp() const { return *warps_[next_]; }

  [[nodiscard]] Cycle opens_at(Pipe pipe) const { return opens_[static_cast<size_t>(pipe)]; }
  // For the next warp, at the next time.
  void issue(const Operation& operation);
  // The instruction that has just issued stays in the queue of the load/store unit until then.
  void hold_place(double until);

  [[nodiscard]] const std::vector<TimedWarp*>& warps() const { return warps_; }
  // Calls visit(warp) for those that may issue before that time.
  void for_each_due(Cycle end, const auto& visit) const {
    for (size_t place = 0; place < warps_.size(); ++place) {
      if (candidates_[place].ready < end) visit(*warps_[place]);
    }
  }
  // In cycles.
  [[nodiscard]] double busy(Pipe pipe) const {
    return static_cast<double>(busy_[static_cast<size_t>(pipe)]) / kTicksPerCycle;
  }

  Server dispatch;  // from that queue
  Server products;  // wgmma, which runs behind the warp

 private:
  static constexpr size_t kQueuedAccesses = 8;

  struct Candidate {
    Cycle ready : 56;
    Cycle pipe : 8;
  };

  void choose();
  [[nodiscard]] Cycle start_of(const Candidate& candidate) const {
    return std::max<Cycle>({candidate.ready, opens_[candidate.pipe], free_});
  }

  Cycle next_time_ = kNever;
  Cycle free_ = 0;
  size_t next_ = 0;
  size_t last_ = 0;
  std::vector<Candidate> candidates_;  // oldest first, like the warps
  std::vector<TimedWarp*> warps_;
  std::array<Cycle, kPipes> opens_{};
  std::array<uint64_t, kPipes> free_ticks_{};  // Fp32 stands for the light half of the FMA pipe
  std::array<uint64_t, kPipes> busy_{};
  BoundedQueue queue_{kQueuedAccesses};
};

}  // namespace heddle::profile::model
