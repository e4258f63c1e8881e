#include "profile/model/sm/resident.h"

#include "device/failure_report.h"
#include "profile/model/sm/warp_scheduler.h"

namespace heddle::profile::model {
namespace {

constexpr unsigned kPollsBeforeLanding = 256;

}  // namespace

ResidentCluster::ResidentCluster(const device::Launch& launch) : launch_(launch) {
  engine_.prepare(launch);
  blocks_.resize(engine_.blocks().size(), {.cluster = this});
  for (const auto& block : engine_.blocks()) {
    for (const auto& warp : block->warps())
      warps_.push_back({.engine = warp.get(), .block = &blocks_[block->rank()]});
  }
}

void ResidentCluster::start(uint64_t index) {
  engine_.start(index);
  live_ = warps_.size();
  polls_ = 0;
  mbarriers_.clear();
  for (const auto& block : engine_.blocks()) {
    const device::Dim3 at = block->state().index;
    blocks_[block->rank()] = {.cluster = this,
                              .index = (uint64_t{at.z} * launch_.grid.y + at.y) * launch_.grid.x + at.x,
                              .live_warps = static_cast<unsigned>(block->warps().size())};
  }
}

std::span<TimedWarp> ResidentCluster::warps_of(const ResidentBlock& block) {
  const size_t count = warps_.size() / blocks_.size();
  return std::span(warps_).subspan((&block - blocks_.data()) * count, count);
}

void ResidentCluster::wake_released(std::span<TimedWarp> warps, Cycle now) {
  for (TimedWarp& warp : warps) {
    if (!warp.is_waiting || !warp.engine->can_run()) continue;
    warp.is_waiting = false;
    --waiting_;
    warp.held_until = std::max({now + 1, warp.block->barrier_done, barrier_done_});
    warp.scheduler->announce(warp, warp.held_until, Pipe::None);
  }
}

void ResidentCluster::settle(TimedWarp& warp, Cycle now) {
  if (engine_.barrier().has_arrivals() && engine_.barrier().try_complete(engine_)) {
    barrier_done_ = now + static_cast<Cycle>(launch_.environment->spec.timing->barrier.cluster_latency);
    wake_released(warps_, now);
  } else if (waiting_ > 0 && (warp.engine->can_run() || warp.engine->live() == 0)) {
    wake_released(warps_of(*warp.block), now);
  }
}

void ResidentCluster::wait(TimedWarp& warp, Cycle now) {
  warp.is_waiting = true;
  ++waiting_;
  warp.scheduler->announce(warp, kNever, Pipe::None);
  check_for_deadlock(now);
}

bool ResidentCluster::leave(TimedWarp& warp, Cycle now) {
  --warp.block->live_warps;
  if (--live_ == 0) {
    engine_.run();  // which has only its copies left to finish
    return true;
  }
  settle(warp, now);
  check_for_deadlock(now);
  return false;
}

void ResidentCluster::check_for_deadlock(Cycle now) {
  if (waiting_ < live_) return;
  wake_released(warps_, now);
  if (waiting_ == live_) throw device::report_deadlock(engine_);
}

void ResidentCluster::note_poll() {
  if (++polls_ % kPollsBeforeLanding == 0) engine_.land_copies();
}

void ResidentCluster::signal(uint32_t mbarrier, Cycle now, Cycle done) {
  mbarriers_[mbarrier] = std::max(mbarriers_[mbarrier], done);
  for (TimedWarp& warp : warps_) {
    if (warp.awaited != offset_in_block(mbarrier)) continue;
    warp.awaited.reset();
    if (!warp.is_asleep) continue;
    warp.held_until = std::max(now + 1, warp.since);
    warp.scheduler->announce(warp, warp.held_until, Pipe::None);
  }
}

}  // namespace heddle::profile::model
