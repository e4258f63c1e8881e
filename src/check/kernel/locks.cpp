#include "check/kernel/locks.h"

#include <fmt/core.h>

namespace heddle::check {
namespace {

constexpr size_t kMostAccessesUnderALock = 8;
constexpr size_t kMostAddresses = 4096;

}  // namespace

void Locks::start(LockLog& log) {
  log_ = &log;
  forget();
}

void Locks::swapped(const WarpAccess& access, const Site& site, unsigned lane, uint64_t expected,
                    uint64_t replacement) {
  const size_t thread = thread_of(access.warp(), lane);
  const auto held = held_.find(thread);
  if (held != held_.end() && held->second.lock == access.addresses[lane] &&
      held->second.open_value == replacement)
    return open(held_.extract(held).mapped());
  if (!access.traits.polls || expected == replacement) return;
  held_[thread] = {access.addresses[lane], expected,
                   site.acquires ? std::optional(access.traits.scope) : std::nullopt};
}

void Locks::accessed(const WarpAccess& access) {
  for (const unsigned lane : device::EachLane(access.lanes)) {
    const auto found = held_.find(thread_of(access.warp(), lane));
    if (found == held_.end()) continue;
    Held& held = found->second;
    const Address address = access.addresses[lane];
    if (address == held.lock) {
      if (access.traits.writes && access.traits.is_strong()) open(held_.extract(found).mapped());
    } else if (access.traits.strength != Strength::Atomic && held.accesses.size() < kMostAccessesUnderALock &&
               run_of_lane(access, lane).space != device::Space::Local) {
      held.accesses.push_back({held.lock, held.open_value, address, held.fence, access.place,
                               access.traits.writes, watch_.number_of(access.warp().block().rank()),
                               access.split.warp_index, lane});
    }
  }
}

void Locks::fenced(const device::Warp& warp, LaneMask lanes, Scope scope) {
  for (const unsigned lane : device::EachLane(lanes)) {
    if (const auto found = held_.find(thread_of(warp, lane)); found != held_.end())
      found->second.fence = std::max(found->second.fence, std::optional(scope));
  }
}

void Locks::open(const Held& held) {
  const std::lock_guard lock(log_->mutex);
  if (log_->latest.size() >= kMostAddresses) log_->latest.clear();
  for (const Guarded& access : held.accesses) {
    const bool is_shared =
        device::specific({device::Space::Generic, access.address}).space == device::Space::Shared;
    const auto [entry, is_new] =
        log_->latest.try_emplace({is_shared ? watch_.cluster->index() : 0, access.address}, access);
    if (is_new) continue;
    compare(entry->second, access);
    if (access.writes || !entry->second.writes) entry->second = access;
  }
}

void Locks::compare(const Guarded& earlier, const Guarded& later) {
  const bool is_same_block = earlier.block == later.block;
  if (earlier.lock != later.lock || earlier.open_value != later.open_value ||
      !(earlier.writes || later.writes) ||
      (is_same_block && earlier.warp == later.warp && earlier.lane == later.lane)) {
    return;
  }
  const bool is_same_cluster = earlier.block / watch_.launch->cluster_size() == watch_.cluster->index();
  const Scope needed = is_same_block ? Scope::Block : (is_same_cluster ? Scope::Cluster : Scope::Gpu);
  if (std::min(earlier.fence, later.fence) >= needed) return;
  const device::Pointer pointer = device::specific({device::Space::Generic, later.address});
  const auto [low, high] = std::minmax(earlier.place, later.place);
  watch_.report({report::FindingKind::Race, low, high}, bounds_.object_id(pointer, {}), [&] {
    const auto place_of = [&](const Guarded& each) {
      return watch_.launch->place({.lane = each.lane, .warp = each.warp, .place = each.place}, each.block, 0);
    };
    return report::Finding{
        .summary = fmt::format("two threads touch {} under a lock that does not order them",
                               bounds_.object_at(pointer).name),
        .places = {place_of(earlier), place_of(later)},
        .advice = fmt::format("Put {} after taking the lock, as well as before opening it.",
                              is_same_block ? "__threadfence_block()" : "__threadfence()")};
  });
}

}  // namespace heddle::check
