// The checks of loads, stores, atomics and fences.
#include <cstring>

#include "check/kernel/cluster_checker.h"

namespace heddle::check {
namespace {

using device::EachLane;
using device::Space;
using ptx::Modifier;

// A signed load copies its top byte's taint upwards.
Taint extended(Taint taint, const Site& site) {
  return site.is_signed ? taint | -(taint & 1U << (kTaintShift + site.element_bytes - 1)) : taint;
}

bool has_undefined(const device::Lanes& taints) {
  Taint all = taints.get<Taint>(0);
  for (unsigned lane = 0; lane < (taints.is_uniform() ? 0 : device::kWarpSize); ++lane)
    all |= reinterpret_cast<const Taint*>(taints.data())[lane];
  return is_undefined(all);
}

}  // namespace

WarpAccess ClusterChecker::access_of(const Site& site, const jit::Call& call, const Traits& traits,
                                     size_t which) {
  return {call.split, site.sources[which], traits, watch_.place_of(call.split, site, traits),
          call.lanes, traits.size()};
}

bool ClusterChecker::record(const WarpAccess& access, const Run& run, const Target& target) {
  if (run.space == Space::Local || run.space == Space::Param) return true;

  const Traits& traits = access.traits;
  if (run.space == Space::Shared) {
    barriers_.note(access);
    if (device::rank_of(run.address) != access.warp().block().rank() && !traits.is_async)
      barriers_.note_remote(access, run);
  } else if (traits.is_strong() && traits.scope == Scope::System &&
             target.region->kind != Allocation::Kind::Device) {
    watch_.activity().talks_to_host.store(true, std::memory_order_relaxed);
  }
  return races_.add(access, run, target);
}

void ClusterChecker::load(const Site& site, const jit::Call& call, WarpAccess& access, size_t first_taint) {
  const size_t taints = call.values.count - first_taint;
  for (size_t element = 0; element < taints; ++element)
    std::memset(call.values[first_taint + element].data(), 0, sizeof(Taint) * device::kWarpSize);
  bounds_.admit(access, Runs(access), [&](const Run& run, const Target& target) {
    if (taints == 0) return;  // constant memory
    const bool was_defined = record(access, run, target);
    if (site.traits.is_strong()) flags_.read(access, run, target);
    if (!undefined_.may_be_undefined(access, run, was_defined)) return;
    for (const unsigned lane : EachLane(run.lanes)) {
      for (size_t element = 0; element < taints; ++element) {
        const Taint taint =
            undefined_.read(access, run, target, lane, element * site.element_bytes, site.element_bytes);
        call.values[first_taint + element].set(lane, extended(taint, site));
      }
    }
  });
  if (site.traits.is_strong()) flags_.end_read(access, site);
  if (!locks_.empty()) locks_.accessed(access);
}

void ClusterChecker::store(const Site& site, const jit::Call& call) {
  WarpAccess access = access_of(site, call, site.traits);
  access.set_addresses(call.values[0], site.space);
  access.store = &call;
  const size_t first_taint = 1 + site.elements;
  bool is_tainted = false;
  for (size_t element = 0; element < site.elements; ++element)
    is_tainted |= has_undefined(call.values[first_taint + element]);

  pieces_.clear();
  bounds_.admit(access, Runs(access), [&](const Run& run, const Target& target) {
    record(access, run, target);
    undefined_.define(call.warp, run);
    if (site.traits.is_strong()) pieces_.push_back({run, target});
    for (const unsigned lane : EachLane(is_tainted ? run.lanes : 0)) {
      for (size_t element = 0; element < site.elements; ++element) {
        undefined_.write(access, run, target, lane, element * site.element_bytes, site.element_bytes,
                         call.values[first_taint + element].get<Taint>(lane));
      }
    }
  });
  if (!pieces_.empty() && flags_.begin_write(access, site)) {
    for (const auto& [run, target] : pieces_) flags_.write(access, run, target);
  }
  if (!locks_.empty()) locks_.accessed(access);
}

// Gives the taints of the old values. Recording a write defines global memory, so those are read first.
void ClusterChecker::record_update(const Site& site, const jit::Call& call, const WarpAccess& access,
                                   const Piece& piece, std::span<Taint> taken) {
  const auto& [run, target] = piece;
  const unsigned size = std::min<unsigned>(access.size, 8);
  const bool was_defined =
      run.space != Space::Global || target.region->is_defined ||
      (run.bytes <= kLineBytes && target.shadow->undefined_bytes(run.address, run.bytes) == 0);
  const bool is_doubtful = undefined_.may_be_undefined(access, run, was_defined);
  for (const unsigned lane : EachLane(is_doubtful ? run.lanes : 0))
    taken[lane] = undefined_.read(access, run, target, lane, 0, size);
  record(access, run, target);
  for (const unsigned lane : EachLane(run.lanes)) {
    const auto own = call.values[site.taints].get<Taint>(lane);
    const Taint either = std::max(own, taken[lane]);
    if (!is_undefined(either)) continue;
    undefined_.define(call.warp, run_of_lane(access, lane));
    undefined_.write(access, run, target, lane, 0, size,
                     call.instruction.has(Modifier::Exch) ? own : either | kUndefinedBytes | kComputed);
  }
}

void ClusterChecker::update(const Site& site, const jit::Call& call, const jit::Operation& operation) {
  const ptx::Instruction& instruction = call.instruction;
  WarpAccess access = access_of(site, call, site.traits);
  access.set_addresses(call.operand(instruction.opcode == ptx::Opcode::Atom ? 1 : 0), site.space);
  std::array<Taint, device::kWarpSize> taken{};

  std::unique_lock in_order(commons_.atomics, std::defer_lock);
  if (site.traits.observes && site.space != Space::Shared) in_order.lock();
  pieces_.clear();
  bounds_.admit(access, Runs(access), [&](const Run& run, const Target& target) {
    record_update(site, call, access, pieces_.emplace_back(Piece{run, target}), taken);
  });
  if (flags_.begin_write(access, site)) {
    for (const auto& [run, target] : pieces_) flags_.write(access, run, target);
  }

  const bool compares = instruction.has(Modifier::Cas) && access.size <= 8;
  std::array<std::pair<uint64_t, uint64_t>, device::kWarpSize> swaps;
  for (const unsigned lane : EachLane(compares ? call.lanes : 0))
    swaps[lane] = {call.operand(2).bits(lane), call.operand(3).bits(lane)};
  operation.run(call);
  std::memcpy(call.values[site.taints + 1].data(), taken.data(), sizeof taken);

  if (site.traits.observes || site.acquires) {
    for (const auto& [run, target] : pieces_) flags_.read(access, run, target);
    flags_.end_read(access, site);
  }
  if (!compares && !locks_.empty()) locks_.accessed(access);
  for (const unsigned lane : EachLane(compares && site.traits.observes ? call.lanes : 0)) {
    if (call.operand(0).bits(lane) == swaps[lane].first)
      locks_.swapped(access, site, lane, swaps[lane].first, swaps[lane].second);
  }
}

void ClusterChecker::fence(const Site& site, const jit::Call& call) {
  if (instruction_at(call.split, site.subject).has(Modifier::Proxy)) {
    WarpOrder& warp = order_.of(call.warp);
    warp.proxy_fence = ++warp.now;
    return;
  }
  // One that names neither order has both.
  const bool acquires = site.acquires || !site.releases;
  order_.fence(call.warp, call.lanes, site.traits.scope, acquires, site.releases || !site.acquires);
  if (acquires && !locks_.empty()) locks_.fenced(call.warp, call.lanes, site.traits.scope);
}

}  // namespace heddle::check
