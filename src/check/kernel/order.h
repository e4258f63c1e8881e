// Happens-before, as each thread of a cluster knows it (manual, section 8.9). __syncthreads() and
// __syncwarp() only move a time forward. All other ways to synchronise pass Knowledge on.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "check/shadow/cell.h"
#include "check/shadow/knowledge.h"
#include "device/cluster.h"

namespace heddle::check {

using device::LaneMask;

// The time of an asynchronous access that nothing has waited for.
inline constexpr Time kPending = (1U << 31) - 1;

using ByScope = std::array<Knowledge, kScopes>;

// What some lanes have learnt from flags, fences and barriers other than the block's own.
struct View {
  Knowledge known;
  ByScope seen;      // in flags. It becomes known at a fence of that scope
  ByScope released;  // by fences. It goes to each flag that is written later

  void add(const View& other);
  bool operator==(const View&) const = default;
};

class WarpOrder {
 public:
  struct Group {
    LaneMask lanes;
    View view;
  };

  Time now = 0;
  Time synced = 0;       // every lane knows all that the warp did before this
  Time proxy_fence = 0;  // of its latest
  Time latest_meeting = 0;
  LaneTimes met{};            // when each lane last took part in a shuffle or the like
  std::vector<Group> groups;  // lanes that have learnt nothing are in none

  void reset();
  // __syncwarp(). `is_whole` if no live lane is left out.
  void synchronize(LaneMask lanes, bool is_whole);
  void meet(LaneMask lanes);
  // How much of each lane's past one of these lanes knows, other than its own.
  [[nodiscard]] LaneTimes times_known(LaneMask lanes) const;
  [[nodiscard]] Time time_known(unsigned lane, unsigned of) const {
    return has_partial_syncs_ ? std::max(synced, (*partial_syncs_)[lane][of]) : synced;
  }

  [[nodiscard]] View view_of(LaneMask lanes) const;
  // Calls change(View&) for the views of these lanes.
  template <class Change>
  void update(LaneMask lanes, Change change) {
    separate(lanes);
    for (Group& group : groups) {
      if ((group.lanes & lanes) != 0) change(group.view);
    }
    merge_groups();
  }

 private:
  void separate(LaneMask lanes);
  void merge_groups();

  bool has_partial_syncs_ = false;
  std::unique_ptr<std::array<LaneTimes, device::kWarpSize>> partial_syncs_;
};

struct BlockOrder {
  uint64_t name = 0;  // see Moment
  Time synced = 0;    // every thread knows all that the block did before this
  std::vector<WarpOrder> warps;
};

class Order {
 public:
  // The blocks' names are consecutive.
  void start(const device::Cluster& cluster, uint64_t first_name);

  BlockOrder& of(const device::Block& block) { return blocks_[block.rank()]; }
  WarpOrder& of(const device::Warp& warp) { return of(warp.block()).warps[warp.index()]; }
  [[nodiscard]] uint64_t name_of(unsigned rank) const { return blocks_[rank].name; }

  // Whether all these lanes have Knowledge of the moment. With `trusts_flags`, having seen it in a flag is
  // enough, with no fence after.
  bool has_learnt(const device::Warp& warp, LaneMask lanes, const Moment& moment, bool trusts_flags);

  // All that these lanes have done and know.
  Knowledge snapshot(const device::Warp& warp, LaneMask lanes);
  // The same, with what they have seen and released: what a barrier passes on.
  View contribution(const device::Warp& warp, LaneMask lanes);
  void learn(const device::Warp& warp, LaneMask lanes, const View& view);

  void fence(const device::Warp& warp, LaneMask lanes, Scope scope, bool acquires, bool releases);
  void synchronize(const device::Block& block);

 private:
  std::vector<BlockOrder> blocks_;
};

}  // namespace heddle::check
