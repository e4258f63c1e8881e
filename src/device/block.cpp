#include "device/block.h"

#include <algorithm>

#include "device/access.h"
#include "device/cluster.h"
#include "device/failure_report.h"
#include "support/diagnostics.h"

namespace heddle::device {

void Block::prepare(const Launch& launch) {
  // Generated code moves whole vectors, which may reach a little past the last byte that they are for.
  constexpr uint32_t kSpareBytes = 128;
  launch_ = &launch;
  const uint32_t shared_bytes = align_up(launch.kernel->dynamic_shared_start + launch.dynamic_shared_bytes,
                                         launch.environment->spec.shared_allocation_unit);
  shared_.grow_to(shared_bytes + kSpareBytes);
  state_.pages = launch.environment->memory.entries();
  state_.parameters = launch.parameters.data();
  state_.symbols = launch.kernel->symbols;
  state_.shared = shared_.data();
  state_.shared_bytes = shared_bytes;
  state_.shared_window = rank_ << kSharedOffsetBits;
  state_.grid = launch.grid;
  state_.windows.prepare(launch.environment->memory);
  warp_count_ = align_up(launch.block.volume(), kWarpSize) / kWarpSize;
  while (warps_.size() < warp_count_) warps_.push_back(std::make_unique<Warp>(*this, warps_.size()));
  for (const auto& warp : warps()) {
    const uint64_t threads_left = launch.block.volume() - uint64_t{warp->index()} * kWarpSize;
    warp->prepare(*launch.kernel->entry, threads_left >= kWarpSize ? kAllLanes : lane_bit(threads_left) - 1);
  }
}

void Block::start(Dim3 index, uint32_t followers) {
  state_.index = index;
  state_.convoy = {};
  first_x_ = index.x;
  followers_ = launch_->kernel->leaves_no_state ? followers : 0;
  live_warps_ = warp_count_;
  for (const unsigned id : EachLane(std::exchange(barriers_in_use_, 0))) barriers_[id] = {};
  for (const auto& warp : warps()) warp->start();
}

[[gnu::always_inline]] inline void Warp::wait_at_barrier() {
  main_.wait_for_change(barriers_left_);
  block_.arrive(*this, {.lanes = main_.alive});
}

// The usual turns of a warp end in its exit or in a plain barrier. They are here so that they are inline.
[[gnu::always_inline]] inline Progress Warp::resume() {
  if (!others_.empty()) [[unlikely]] {
    return resume_splits();
  }
  if (main_.alive == 0 || main_.is_blocked()) return Progress::None;
  main_.watched = nullptr;
  const Yield yield = step(main_);
  if (yield == Yield::Finished && main_.alive == 0 && main_.depth == 1) {
    block_.retire_warp();
  } else if (yield == Yield::Barrier && main_.active == main_.alive &&
             block_.cluster().observer() == nullptr) {
    wait_at_barrier();
  } else {
    return resume_after(yield);
  }
  return Progress::Advanced;
}

// With no warp given, a fault is that of the convoy's.
template <class Run>
[[gnu::always_inline]] inline Progress Block::reporting_faults(Run run, Warp* warp) {
  const auto culprit = [&]() -> Warp& {
    return warp != nullptr ? *warp : *warps_[state_.convoy.current->warp_index];
  };
  try {
    return run();
  } catch (const Fault& fault) {
    if (ClusterObserver* observer = cluster_.observer()) observer->faulted(culprit(), fault);
    throw report_fault(culprit(), fault);
  } catch (const Error& error) {  // from compiling a function at its first call
    throw report_fault(culprit(),
                       Fault(FaultKind::Unsupported, first_lane(culprit().current().alive), error.what()));
  }
}

[[gnu::always_inline]] inline Progress Block::take_turn(Warp& warp) {
  return reporting_faults([&] { return warp.resume(); }, &warp);
}

Progress Block::resume() {
  if (can_form_convoy()) return reporting_faults([&] { return run_convoy(); });
  Progress progress = Progress::None;
  for (const auto& warp : warps()) progress = std::max(progress, take_turn(*warp));
  return progress;
}

bool Block::can_form_convoy() const {
  if (!launch_->kernel->runs_convoys || cluster_.observer() != nullptr || is_finished()) return false;
  for (const unsigned id : EachLane(barriers_in_use_)) {
    if (barriers_[id].arrived_warps != 0) return false;
  }
  return std::ranges::all_of(warps(), &Warp::can_join_convoy);
}

Progress Block::run_convoy() {
  Convoy& convoy = state_.convoy;
  convoy = {.first_x = state_.index.x, .last_x = state_.index.x + std::exchange(followers_, 0)};
  for (unsigned index = warp_count_; index-- > 0;) convoy.first = warps_[index]->join_convoy(convoy.first);
  const Yield yield = launch_->kernel->entry->code.load()(convoy.first, convoy.first->frame, &state_);
  for (const auto& warp : warps()) warp->leave_convoy();
  if (convoy.current != nullptr) return disband_convoy(yield);
  convoy = {};
  live_warps_ = 0;
  return Progress::Advanced;
}

// Brings the engine up to date with the round that was cut short, and completes it.
Progress Block::disband_convoy(Yield yield) {
  const unsigned last = state_.convoy.current->warp_index;
  const auto before = warps().first(last);
  const auto after = warps().subspan(last + 1);
  if (state_.convoy.is_starting != 0) std::ranges::for_each(after, &Warp::start);
  state_.convoy = {.current = state_.convoy.current};
  live_warps_ = std::ranges::count_if(warps(), [&](const auto& warp) { return warp->live() != 0; });
  for (const auto& warp : before) {
    if (warp->live() != 0 && !warp->gave_way()) warp->wait_at_barrier();
  }
  Progress progress = warps_[last]->resume_after(yield);
  for (const auto& warp : after) progress = std::max(progress, take_turn(*warp));
  return progress;
}

Progress Block::resume(Warp& warp) { return take_turn(warp); }

[[gnu::always_inline]] void Block::arrive(Warp& warp, const BarrierArrival& arrival) {
  Barrier& barrier = barriers_[arrival.id];
  barriers_in_use_ |= 1U << arrival.id;
  barrier.expected_warps = arrival.threads / kWarpSize;
  ++barrier.arrived_warps;
  if (arrival.votes != 0) barrier.result.votes += std::popcount(arrival.votes);
  barrier.result.is_unanimous &= arrival.votes == arrival.lanes;
  if (arrival.waits) {
    barrier.waiting_warps |= 1U << warp.index();
  } else {
    warp.leave_barrier({});
  }
  release_if_complete(barrier);
}

void Block::retire_warp() {
  --live_warps_;
  for (const unsigned id : EachLane(barriers_in_use_)) release_if_complete(barriers_[id]);
}

void Block::release_if_complete(Barrier& barrier) {
  if (barrier.arrived_warps < (barrier.expected_warps != 0 ? barrier.expected_warps : live_warps_)) return;
  if (ClusterObserver* observer = cluster_.observer())
    observer->barrier_completed(*this, &barrier - barriers_.data(), barrier);
  for (const unsigned index : EachLane(barrier.waiting_warps)) warps_[index]->leave_barrier(barrier.result);
  barrier = {};
}

}  // namespace heddle::device
