#include "profile/timeline/calendar.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <optional>

namespace heddle::profile {
namespace {

// The oldest steps beyond these are forgotten, which bounds memory. The host is never that far ahead.
constexpr size_t kMostSteps = 1 << 14;
// Less than this of a resource, or of a piece's full speed, counts as none.
constexpr double kNegligible = 1e-3;

}  // namespace

double Calendar::free_at(double time) const {
  const auto next = taken_.upper_bound(time);
  return next == taken_.begin() ? 1 : 1 - std::prev(next)->second;
}

double Calendar::change_after(double time) const {
  const auto next = taken_.upper_bound(time);
  return next == taken_.end() ? std::numeric_limits<double>::infinity() : next->first;
}

Calendar::Steps::iterator Calendar::split_at(double time) {
  return taken_.try_emplace(time, 1 - free_at(time)).first;
}

void Calendar::take(Interval interval, double share) {
  const auto end = split_at(interval.end);
  for (auto step = split_at(interval.start); step != end; ++step) step->second += share;
  while (taken_.size() > kMostSteps) taken_.erase(taken_.begin());
}

Interval book(double ready, double length, std::initializer_list<Demand> demands) {
  std::optional<double> start;
  double now = ready;
  while (length > 0) {
    double speed = 1;
    double change = std::numeric_limits<double>::infinity();
    for (const auto& [resource, share] : demands) {
      if (share < kNegligible) continue;
      speed = std::min(speed, resource->free_at(now) / std::min(share, 1.0));
      change = std::min(change, resource->change_after(now));
    }
    if (speed >= kNegligible) {
      start = start.value_or(now);
      const bool finishes = now + length / speed <= change;
      if (finishes) change = now + length / speed;
      length = finishes ? 0 : length - (change - now) * speed;
      for (const auto& [resource, share] : demands) {
        if (share >= kNegligible) resource->take({now, change}, std::min(share, 1.0) * speed);
      }
    }
    now = change;
  }
  return {start.value_or(now), now};
}

}  // namespace heddle::profile
