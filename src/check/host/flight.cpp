#include "check/host/flight.h"

#include <algorithm>

#include "device/routine.h"
#include "driver/pace.h"

namespace heddle::check {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

// How long work may run before it is taken to be waiting for something that the host has yet to do.
steady_clock::duration patience_with(const driver::Work& work) {
  if (const auto* kernel = std::get_if<driver::KernelLaunch>(&work)) {
    return kernel->launch.kernel->may_wait_for_other_blocks ? 250ms : 4s;
  }
  const bool is_transfer =
      std::holds_alternative<driver::Copy>(work) || std::holds_alternative<driver::Fill>(work);
  return is_transfer || std::holds_alternative<driver::LibraryCall>(work) ? steady_clock::duration(1h) : 0s;
}

}  // namespace

void Flight::submitted() {
  const std::lock_guard lock(mutex_);
  ++unended_;
}

void Flight::started(const ActivityPointer& activity, const driver::Work& work) {
  const std::lock_guard lock(mutex_);
  last_change_ = steady_clock::now();
  running_[activity] = {last_change_ + patience_with(work)};
}

void Flight::ended(const ActivityPointer& activity) {
  const std::lock_guard lock(mutex_);
  last_change_ = steady_clock::now();
  running_.erase(activity);
  if (--unended_ == 0) idle_.notify_all();
}

bool Flight::is_idle() const {
  const std::lock_guard lock(mutex_);
  return unended_ == 0;
}

// Between the end of one task and the start of the next, nothing may seem to run.
bool Flight::is_stalled(Time now) const {
  bool is_news = running_.empty();
  for (const auto& [activity, running] : running_) {
    if (activity->talks_to_host) continue;
    if (now < running.overdue) return false;
    is_news |= !running.is_stuck;
  }
  return now > last_change_ + (is_news ? 20'000us : 200us);
}

bool Flight::settle() {
  std::unique_lock lock(mutex_);
  while (unended_ != 0 && !is_stalled(steady_clock::now())) {
    if (driver::pace() == nullptr) {
      idle_.wait_for(lock, 250us);
      continue;
    }
    lock.unlock();
    driver::let_work_run();
    lock.lock();
  }
  for (auto& [activity, running] : running_) running.is_stuck = true;
  return unended_ == 0;
}

std::vector<ActivityPointer> Flight::talkers() const {
  std::vector<ActivityPointer> found;
  const std::lock_guard lock(mutex_);
  for (const auto& [activity, running] : running_) {
    if (activity->talks_to_host) found.push_back(activity);
  }
  return found;
}

}  // namespace heddle::check
