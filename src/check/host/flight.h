// The work that has been submitted and has not yet ended here, whatever the program may know of it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <vector>

#include "check/activity.h"
#include "driver/stream/work.h"

namespace heddle::check {

// It is thread-safe.
class Flight {
 public:
  void submitted();
  void started(const ActivityPointer& activity, const driver::Work& work);
  void ended(const ActivityPointer& activity);

  [[nodiscard]] bool is_idle() const;
  // Waits until all of it has ended, and returns true; or until what remains seems to wait for the host.
  bool settle();
  // The running kernels that may be signalling to the host.
  [[nodiscard]] std::vector<ActivityPointer> talkers() const;

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct Running {
    Time overdue;
    bool is_stuck = false;  // it has outlasted a settle()
  };

  [[nodiscard]] bool is_stalled(Time now) const;

  mutable std::mutex mutex_;
  std::condition_variable idle_;
  uint64_t unended_ = 0;
  std::map<ActivityPointer, Running> running_;
  Time last_change_;
};

}  // namespace heddle::check
