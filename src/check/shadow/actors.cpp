#include "check/shadow/actors.h"

#include <algorithm>
#include <mutex>

namespace heddle::check {
namespace {

// Anything older counts as having ended before all that comes now.
constexpr size_t kRemembered = 65536;
constexpr size_t kRememberedSignals = 1024;

}  // namespace

Serials Actors::add(Serials serials) {
  const std::unique_lock lock(mutex_);
  serials.first = next_.fetch_add(serials.count);
  if (serials.name == 0) serials.name = serials.first;
  const ActivityPointer& activity = serials.actor->activity;
  serials.follows_all = std::ranges::all_of(
      latest_, [&](const ActivityPointer& each) { return each == nullptr || activity->follows(*each); });
  latest_.resize(std::max<size_t>(latest_.size(), activity->chain + 1));
  ActivityPointer& latest = latest_[activity->chain];
  if (latest == nullptr || latest->number < activity->number) latest = activity;
  if (serials_.size() == kRemembered) serials_.pop_front();
  return serials_.emplace_back(std::move(serials));
}

Serials Actors::find(uint64_t serial) const {
  const std::shared_lock lock(mutex_);
  const auto after = std::ranges::upper_bound(serials_, serial, {}, &Serials::first);
  if (after != serials_.begin()) return *std::prev(after);
  return {.count = serials_.empty() ? serial + 1 : serials_.front().first};
}

void Actors::note_signal(const ActivityPointer& from, const ActivityPointer& to) {
  const std::unique_lock lock(mutex_);
  if (std::ranges::count(signals_, std::pair(from, to)) != 0) return;
  if (signals_.size() == kRememberedSignals) signals_.pop_front();
  signals_.emplace_back(from, to);
}

// Between the two kernels themselves, their threads' own fences decide.
bool Actors::has_signal_between(const Activity& earlier, const Activity& later) const {
  const std::shared_lock lock(mutex_);
  return std::ranges::any_of(signals_, [&](const auto& signal) {
    const auto& [from, to] = signal;
    if (from.get() == &earlier) return later.follows(*to);
    return from->follows(earlier) && (to.get() == &later || later.follows(*to));
  });
}

}  // namespace heddle::check
