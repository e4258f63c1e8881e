#include "driver/stream/marker.h"

#include <thread>

#include "driver/pace.h"
#include "driver/scheduler.h"

namespace heddle::driver {

void Marker::reach() {
  std::vector<std::function<void()>> actions;
  {
    const std::lock_guard lock(mutex_);
    time_ = std::chrono::steady_clock::now();
    reached_ = true;
    actions.swap(actions_);
  }
  changed_.notify_all();
  for (const auto& action : actions) action();
}

bool Marker::then(std::function<void()> action) {
  const std::lock_guard lock(mutex_);
  if (reached_) return false;
  actions_.push_back(std::move(action));
  return true;
}

void Marker::wait() {
  device::PacedScheduler* const paced = pace();
  if (paced != nullptr) paced->host_waits(reached_);
  // A small kernel ends sooner than a thread can sleep and wake.
  constexpr std::chrono::microseconds kPatience(30);
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  while (!reached_ && std::chrono::steady_clock::now() < give_up) std::this_thread::yield();
  std::unique_lock lock(mutex_);
  ++waiting_threads;
  changed_.wait(lock, [&] { return reached_.load(); });
  --waiting_threads;
  lock.unlock();
  if (paced != nullptr) paced->host_resumes(reached_);
}

}  // namespace heddle::driver
