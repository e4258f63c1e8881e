#include "device/block.h"

#include <algorithm>

#include "device/access.h"
#include "device/cluster.h"
#include "device/failure_report.h"
#include "support/diagnostics.h"

namespace heddle::device {

void Block::prepare(const Launch& launch) {
  launch_ = &launch;
  const uint32_t shared_bytes = align_up(launch.kernel->dynamic_shared_start + launch.dynamic_shared_bytes,
                                         launch.environment->spec.shared_allocation_unit);
  shared_.grow_to(shared_bytes);
  state_ = {.pages = launch.environment->memory.entries(),
            .parameters = launch.parameters.data(),
            .symbols = launch.kernel->symbols,
            .shared = shared_.data(),
            .shared_bytes = shared_bytes,
            .shared_window = rank_ << kSharedOffsetBits,
            .grid = launch.grid};
  warp_count_ = align_up(launch.block.volume(), kWarpSize) / kWarpSize;
  while (warps_.size() < warp_count_) warps_.push_back(std::make_unique<Warp>(*this, warps_.size()));
  for (const auto& warp : warps()) {
    const uint64_t threads_left = launch.block.volume() - uint64_t{warp->index()} * kWarpSize;
    warp->prepare(*launch.kernel->entry, threads_left >= kWarpSize ? kAllLanes : lane_bit(threads_left) - 1);
  }
}

void Block::start(Dim3 index) {
  state_.index = index;
  live_warps_ = warp_count_;
  for (const unsigned id : EachLane(std::exchange(barriers_in_use_, 0))) barriers_[id] = {};
  for (const auto& warp : warps()) warp->start();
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
    main_.wait_for_change(barriers_left_);
    block_.arrive(*this, {.lanes = main_.alive});
  } else {
    return resume_after(yield);
  }
  return Progress::Advanced;
}

[[gnu::always_inline]] inline Progress Block::take_turn(Warp& warp) {
  try {
    return warp.resume();
  } catch (const Fault& fault) {
    if (ClusterObserver* observer = cluster_.observer()) observer->faulted(warp, fault);
    throw report_fault(warp, fault);
  } catch (const Error& error) {  // from compiling a function at its first call
    throw report_fault(warp, Fault(FaultKind::Unsupported, first_lane(warp.current().alive), error.what()));
  }
}

Progress Block::resume() {
  Progress progress = Progress::None;
  for (const auto& warp : warps()) progress = std::max(progress, take_turn(*warp));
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
