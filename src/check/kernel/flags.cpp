#include "check/kernel/flags.h"

namespace heddle::check {
namespace {

constexpr unsigned kWholeCluster = 0xff;
// As in global memory, distant flags share an entry.
constexpr uint64_t kMostFlags = uint64_t{1} << 24;

}  // namespace

void Flags::for_each_flag(const WarpAccess& access, const Run& run, auto visit) const {
  if (run.space != device::Space::Global && run.space != device::Space::Shared) return;
  const Scope widest =
      std::min(access.traits.scope, run.space == device::Space::Shared ? Scope::Cluster : Scope::System);
  for (Address address = run.address; address < run.address + run.bytes;
       address += std::max<uint64_t>(access.size, 4)) {
    const uint64_t key = address / 4 % kMostFlags << 8;
    visit(address, Scope::Block, key | access.warp().block().rank());
    if (widest >= Scope::Cluster && watch_.launch->cluster_size() > 1)
      visit(address, Scope::Cluster, key | kWholeCluster);
    if (widest >= Scope::Gpu) visit(address, Scope::Gpu, 0);
    if (widest == Scope::System) visit(address, Scope::System, 0);
  }
}

bool Flags::begin_write(const WarpAccess& access, const Site& site) {
  const WarpOrder& warp = order_.of(access.warp());
  if (warp.groups.empty() && !site.releases) return false;
  outgoing_ = warp.view_of(access.lanes).released;
  if (site.releases) outgoing_.fill(order_.snapshot(access.warp(), access.lanes));
  return !outgoing_[0].empty();
}

void Flags::write(const WarpAccess& access, const Run& run, const Target& target) {
  for_each_flag(access, run, [&](Address address, Scope scope, uint64_t key) {
    const Knowledge& released = outgoing_[static_cast<size_t>(scope)];
    if (released.empty()) return;
    scope <= Scope::Cluster ? nearby_[key].add(released)
                            : target.shadow->publish(address, watch_.launch->activity, scope, released);
  });
}

void Flags::read(const WarpAccess& access, const Run& run, const Target& target) {
  const bool looks_far = target.shadow != nullptr && target.shadow->has_publications();
  if (nearby_.empty() && !looks_far) return;
  for_each_flag(access, run, [&](Address address, Scope scope, uint64_t key) {
    Knowledge& seen = incoming_.seen[static_cast<size_t>(scope)];
    if (scope > Scope::Cluster) {
      if (looks_far) seen.add(target.shadow->published(address, watch_.activity(), scope));
    } else if (const auto found = nearby_.find(key); found != nearby_.end()) {
      seen.add(found->second);
    }
  });
}

void Flags::end_read(const WarpAccess& access, const Site& site) {
  if (incoming_ == View{}) return;
  if (site.acquires) {
    for (Knowledge& seen : incoming_.seen) incoming_.known.add(std::exchange(seen, {}));
  }
  order_.learn(access.warp(), access.lanes, std::exchange(incoming_, {}));
}

}  // namespace heddle::check
