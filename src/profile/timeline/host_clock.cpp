#include "profile/timeline/host_clock.h"

#include <algorithm>
#include <memory>

namespace heddle::profile {
namespace {

constexpr size_t kQueueLength = 1024;

}  // namespace

void HostClock::note_queued(double end) {
  queued.push_back(end);
  if (queued.size() <= kQueueLength) return;
  now = std::max(now, queued.front());
  queued.pop_front();
}

HostClock& HostClocks::of_this_thread() {
  thread_local HostClock* own = nullptr;  // calls may come after the thread's destructors
  if (own == nullptr) {
    own = &clocks_.emplace_back(HostClock{static_cast<uint32_t>(clocks_.size())});
    own->now = own->call_start = clocks_.front().now;
    thread_local const std::shared_ptr<HostClock> at_exit(own, [this](const HostClock* clock) {
      for (double last = last_exit_;
           last < clock->now && !last_exit_.compare_exchange_weak(last, clock->now);) {
      }
    });
  }
  if (own->thread == 0) own->now = std::max<double>(own->now, last_exit_);
  return *own;
}

}  // namespace heddle::profile
