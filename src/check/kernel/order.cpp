#include "check/kernel/order.h"

#include <algorithm>

namespace heddle::check {

using device::EachLane;

void View::add(const View& other) {
  known.add(other.known);
  for (unsigned scope = 0; scope < kScopes; ++scope) {
    seen[scope].add(other.seen[scope]);
    released[scope].add(other.released[scope]);
  }
}

void WarpOrder::reset() {
  if (latest_meeting != 0) met = {};
  now = synced = proxy_fence = latest_meeting = 0;
  has_partial_syncs_ = false;
  groups.clear();
}

void WarpOrder::synchronize(LaneMask lanes, bool is_whole) {
  if (!groups.empty()) update(lanes, [all = view_of(lanes)](View& view) { view = all; });
  ++now;
  if (is_whole) {
    synced = now;
    has_partial_syncs_ = false;
    return;
  }
  LaneTimes times = times_known(lanes);
  for (const unsigned lane : EachLane(lanes)) times[lane] = now;
  if (partial_syncs_ == nullptr)
    partial_syncs_ = std::make_unique<std::array<LaneTimes, device::kWarpSize>>();
  if (!std::exchange(has_partial_syncs_, true)) *partial_syncs_ = {};
  for (const unsigned lane : EachLane(lanes)) (*partial_syncs_)[lane] = times;
}

void WarpOrder::meet(LaneMask lanes) {
  latest_meeting = ++now;
  if (lanes == device::kAllLanes) return met.fill(now);
  for (const unsigned lane : EachLane(lanes)) met[lane] = now;
}

LaneTimes WarpOrder::times_known(LaneMask lanes) const {
  LaneTimes times;
  times.fill(synced);
  for (const unsigned lane : EachLane(has_partial_syncs_ ? lanes : 0))
    std::ranges::transform(times, (*partial_syncs_)[lane], times.begin(), std::ranges::max);
  return times;
}

View WarpOrder::view_of(LaneMask lanes) const {
  View all;
  for (const Group& group : groups) {
    if ((group.lanes & lanes) != 0) all.add(group.view);
  }
  return all;
}

// Afterwards each of the lanes is in a group, and no group has both some of them and others.
void WarpOrder::separate(LaneMask lanes) {
  LaneMask left = lanes;
  for (size_t index = groups.size(); index-- > 0;) {
    const LaneMask all = groups[index].lanes;
    left &= ~all;
    if ((all & lanes) == 0 || (all & ~lanes) == 0) continue;
    groups[index].lanes = all & ~lanes;
    groups.push_back({all & lanes, groups[index].view});
  }
  if (left != 0) groups.push_back({left, {}});
}

void WarpOrder::merge_groups() {
  for (auto group = groups.begin(); group != groups.end(); ++group) {
    const auto same = std::ranges::find(groups.begin(), group, group->view, &Group::view);
    if (same != group) same->lanes |= std::exchange(group->lanes, 0);
  }
  std::erase_if(groups, [](const Group& group) { return group.lanes == 0; });
}

void Order::start(const device::Cluster& cluster, uint64_t first_name) {
  blocks_.resize(cluster.blocks().size());
  for (const auto& block : cluster.blocks()) {
    BlockOrder& order = of(*block);
    order.name = first_name + block->rank();
    order.synced = 0;
    order.warps.resize(block->warps().size());
    for (WarpOrder& warp : order.warps) warp.reset();
  }
}

bool Order::has_learnt(const device::Warp& warp, LaneMask lanes, const Moment& moment, bool trusts_flags) {
  const auto covers = [&](const Knowledge& knowledge) { return knowledge.covers(moment); };
  for (const auto& [members, view] : of(warp).groups) {
    if ((members & lanes) == 0) continue;
    if (!covers(view.known) && !(trusts_flags && std::ranges::any_of(view.seen, covers))) return false;
    lanes &= ~members;
  }
  return lanes == 0;
}

Knowledge Order::snapshot(const device::Warp& warp, LaneMask lanes) {
  const BlockOrder& block = of(warp.block());
  WarpOrder& order = of(warp);
  LaneTimes times = order.times_known(lanes);
  ++order.now;
  for (const unsigned lane : EachLane(lanes)) times[lane] = order.now;
  Knowledge all = Knowledge::of_warp(block.name, warp.index(), times);
  if (block.synced != 0) all.add(Knowledge::of_block(block.name, block.synced));
  for (const auto& [members, view] : order.groups) {
    if ((members & lanes) != 0) all.add(view.known);
  }
  return all;
}

View Order::contribution(const device::Warp& warp, LaneMask lanes) {
  View view = of(warp).view_of(lanes);
  view.known = snapshot(warp, lanes);
  return view;
}

void Order::learn(const device::Warp& warp, LaneMask lanes, const View& view) {
  if (lanes != 0) of(warp).update(lanes, [&](View& own) { own.add(view); });
}

void Order::fence(const device::Warp& warp, LaneMask lanes, Scope scope, bool acquires, bool releases) {
  const auto widest = static_cast<unsigned>(scope);
  if (acquires && !of(warp).groups.empty()) {
    of(warp).update(lanes, [&](View& view) {
      for (unsigned level = 0; level <= widest; ++level) view.known.add(std::exchange(view.seen[level], {}));
    });
  }
  if (!releases) return;
  of(warp).update(lanes, [&, all = snapshot(warp, lanes)](View& view) {
    Knowledge before;
    Knowledge after = all;
    for (unsigned level = 0; level <= widest; ++level) {
      // The scopes mostly have the same, and go on sharing it.
      if (view.released[level] != before) {
        after = before = view.released[level];
        after.add(all);
      }
      view.released[level] = after;
    }
  });
}

void Order::synchronize(const device::Block& block) {
  BlockOrder& order = of(block);
  bool has_views = false;
  for (const WarpOrder& warp : order.warps) {
    order.synced = std::max(order.synced, warp.now + 1);
    has_views |= !warp.groups.empty();
  }
  for (WarpOrder& warp : order.warps) warp.now = warp.synced = order.synced;
  if (!has_views) return;
  View all;
  for (const WarpOrder& warp : order.warps) all.add(warp.view_of(device::kAllLanes));
  for (WarpOrder& warp : order.warps) warp.groups = {{device::kAllLanes, all}};
}

}  // namespace heddle::check
