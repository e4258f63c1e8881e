// A point in a stream's work, which is reached once. All waiting, by streams and by the host, is on these.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace heddle::driver {

// See driver/observer.h. All are null in a plain run.
class Task;
using TaskPointer = std::shared_ptr<Task>;

class Marker {
 public:
  using Time = std::chrono::steady_clock::time_point;

  void reach();
  [[nodiscard]] bool is_reached() const { return reached_; }
  // When it was reached.
  [[nodiscard]] Time time() const { return time_; }

  // Has reach() call `action`, which must be brief. Returns false, and drops it, if that is too late.
  bool then(std::function<void()> action);
  void wait();

  TaskPointer task;  // the record that reaches it; to be read only once it is reached

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> reached_ = false;
  Time time_;
  std::vector<std::function<void()>> actions_;
};

}  // namespace heddle::driver
