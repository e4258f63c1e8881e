// The barriers of blocks and clusters: the order that they give, and the ways to misuse them.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "check/kernel/bounds.h"
#include "check/kernel/order.h"

namespace heddle::check {

class Barriers {
 public:
  Barriers(Watch& watch, Order& order) : watch_(watch), order_(order) {}

  void start();

  void arrive(const device::Split& split, const device::BarrierArrival& arrival);
  void complete(const device::Block& block, unsigned id, const device::Barrier& barrier);
  // Notes the latest access of a warp to shared memory.
  void note(const WarpAccess& access) {
    latest_[device::index_in_cluster(access.warp())] = {access.split.top().routine, access.split.instruction,
                                                        access.lanes, access.place};
  }

  void note_turn(const Site& site, const jit::Call& call);

  void arrive_in_cluster(const jit::Call& call) {
    gathering_in_cluster_.add(order_.contribution(call.warp, call.lanes));
  }
  void complete_in_cluster() { completed_in_cluster_.add(std::exchange(gathering_in_cluster_, {})); }
  void leave_in_cluster(const jit::Call& call) { order_.learn(call.warp, call.lanes, completed_in_cluster_); }

  // A block's shared memory goes when it exits, so it must know that the others have done with it.
  void note_remote(const WarpAccess& access, const Run& run);
  // Returns whether it found any that did not.
  bool check_exits();

 private:
  struct Position {
    const device::Routine* routine = nullptr;
    uint32_t instruction = 0;
    LaneMask lanes = 0;
    PlaceId place = 0;
    bool is_turn = false;
  };
  struct Arrival {
    Position position;
    const device::Warp* warp;
    unsigned threads;
    bool is_aligned;
  };
  // One barrier, until it next completes.
  struct Round {
    std::optional<Arrival> first;
    std::optional<Arrival> last;
    View gathered;
  };
  struct Remote {
    const device::Warp* warp;
    Moment moment;
    PlaceId place;
  };

  void report_mismatch(const Arrival& a, const Arrival& b, const std::string& summary,
                       const std::string& advice);
  void check_skipping(const device::Block& block, const Arrival& arrival);

  Watch& watch_;
  Order& order_;
  std::vector<std::array<Round, device::kBarriers + device::kWarpgroupBarriers>> rounds_;  // by rank
  bool has_open_rounds_ = false;
  std::vector<Position> latest_;  // by warp of the cluster
  std::vector<Position> turns_;   // the latest of each warp, since the last barrier
  std::map<std::tuple<const device::Routine*, uint32_t, uint32_t>, bool> comes_after_;
  View gathering_in_cluster_;
  View completed_in_cluster_;
  std::map<std::pair<unsigned, size_t>, Remote> remote_;  // by the owner's rank, and the warp
};

// Checks the member masks of a shuffle or the like, and calls visit(lanes) for each set that shares one.
void for_each_member_set(Watch& watch, const jit::Call& call, const Site& site,
                         const std::function<void(LaneMask)>& visit);

// Says who waits where, and for what.
void report_deadlock(Watch& watch);

}  // namespace heddle::check
