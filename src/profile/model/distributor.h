// The block distributor. It offers each cluster to the SMs in turn, at a limited rate, and keeps a cluster's
// blocks within one GPC. What a warp or a block frees can be used again after a delay.
#pragma once

#include <optional>
#include <queue>
#include <vector>

#include "device/timing.h"
#include "profile/model/memory/request.h"
#include "profile/model/memory/server.h"
#include "profile/model/occupancy.h"

namespace heddle::profile::model {

class Distributor {
 public:
  struct Placement {
    unsigned sm = 0;
    Cycle start = 0;
  };

  Distributor(const device::Spec& spec, const Residency& residency, unsigned cluster_size);

  // Finds room for a cluster, if it can start one from `now` and before `end`, and gives a place for each
  // block. With `is_forced`, SMs that are full take it too.
  std::span<const Placement> place(Cycle now, Cycle end, bool is_forced = false);
  void release(unsigned sm, Cycle time, bool ends_block);
  // When place() may next succeed.
  [[nodiscard]] Cycle next_time() const;
  // Forgets all delays, for blocks that are not being timed.
  void hurry();

  // How many clusters an empty GPU takes.
  [[nodiscard]] uint64_t capacity() const;
  [[nodiscard]] double busy() const { return launcher_.busy(); }

 private:
  struct Room {
    unsigned warps = 0;
    unsigned blocks = 0;
    Cycle since = 0;
    Server launcher;
  };
  struct Release {
    Cycle time;
    unsigned sm;
    bool ends_block;

    auto operator<=>(const Release&) const = default;
  };

  [[nodiscard]] unsigned spare_blocks(unsigned sm) const;
  void apply_releases(Cycle end);
  bool choose_sms(const std::vector<unsigned>& group, bool is_forced);

  const device::Timing& timing_;
  const Residency& residency_;
  unsigned cluster_size_;
  std::vector<Room> rooms_;
  std::vector<std::vector<unsigned>> groups_;  // the SMs that can share a cluster: a GPC, or each SM alone
  size_t next_group_ = 0;
  bool is_full_ = false;
  Server launcher_;
  std::priority_queue<Release, std::vector<Release>, std::greater<>> releases_;
  std::vector<Placement> placements_;
};

}  // namespace heddle::profile::model
