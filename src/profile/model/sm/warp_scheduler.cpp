#include "profile/model/sm/warp_scheduler.h"

#include "profile/model/sm/resident.h"

namespace heddle::profile::model {
namespace {

constexpr auto kLight = static_cast<size_t>(Pipe::Fp32);
constexpr auto kHeavy = static_cast<size_t>(Pipe::Multiply);
constexpr auto kMemory = static_cast<size_t>(Pipe::Memory);

}  // namespace

void WarpScheduler::add(TimedWarp& warp) {
  warp.scheduler = this;
  warp.place = warps_.size();
  warps_.push_back(&warp);
  candidates_.push_back({kNever, 0});
}

void WarpScheduler::remove(const TimedWarp& warp) {
  warps_.erase(warps_.begin() + warp.place);
  candidates_.erase(candidates_.begin() + warp.place);
  for (size_t place = warp.place; place < warps_.size(); ++place) warps_[place]->place = place;
  last_ = SIZE_MAX;
  choose();
}

void WarpScheduler::announce(const TimedWarp& warp, Cycle ready, Pipe pipe) {
  Candidate& candidate = candidates_[warp.place] = {ready, static_cast<Cycle>(pipe)};
  if (warp.place != last_ || start_of(candidate) > free_) return choose();
  next_ = last_;
  next_time_ = free_;
}

void WarpScheduler::choose() {
  constexpr unsigned kPlaces = 1 << 16;
  Cycle best = (kNever + 1) * kPlaces - 1;
  for (size_t place = 0; place < candidates_.size(); ++place)
    best = std::min(best, start_of(candidates_[place]) * kPlaces + (kPlaces - 1 - place));
  next_time_ = best / kPlaces;
  const bool goes_on = last_ < candidates_.size() && start_of(candidates_[last_]) == next_time_;
  next_ = goes_on ? last_ : kPlaces - 1 - best % kPlaces;
}

void WarpScheduler::issue(const Operation& operation) {
  const Cycle now = next_time_;
  free_ = now + 1;
  last_ = next_;
  auto pipe = static_cast<size_t>(operation.pipe);
  busy_[pipe] += operation.interval;
  if (operation.pipe == Pipe::None) return;
  if (pipe == kLight && free_ticks_[kLight] / kTicksPerCycle > now) pipe = kHeavy;
  free_ticks_[pipe] = std::max(free_ticks_[pipe], now * kTicksPerCycle) + operation.interval;
  opens_[pipe] = free_ticks_[pipe] / kTicksPerCycle;
  opens_[kLight] = std::min(free_ticks_[kLight], free_ticks_[kHeavy]) / kTicksPerCycle;
}

void WarpScheduler::hold_place(double until) {
  queue_.take(until);
  opens_[kMemory] = std::max(opens_[kMemory], static_cast<Cycle>(queue_.next_place()));
}

}  // namespace heddle::profile::model
