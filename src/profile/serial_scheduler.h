// The scheduling policy of a profile. Work runs one piece at a time, in the order in which it comes, and the
// host waits at the end of each call until nothing more can run. So the order of all that happens follows
// from the program alone. A kernel that is only polling is parked, and tried again whenever something has
// happened.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <ctime>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "device/launch.h"

namespace heddle::profile {

class SerialScheduler final : public device::Scheduler {
 public:
  // Why a step is taken.
  enum class Occasion : uint8_t {
    First,
    News,  // other work has run, or the host has made a call
    Time,  // neither for a while: the host may be writing to memory
  };
  // Returns false to be parked.
  using Step = std::function<bool(Occasion)>;

  // `prepare` is called by whoever submits a launch.
  explicit SerialScheduler(std::function<Step(device::Launch)> prepare);

  void submit(device::Launch launch) override;
  void post(std::function<void()> task) override;

  // For the end of a call. Returns when all work has ended or is parked, or seems to be a loop that only the
  // host can end.
  void settle();
  // For its start: the same, after parked kernels have had another look at memory.
  void poll();

  // Between these, settle() also waits for another thread, but only briefly: it may be waiting for the
  // caller.
  void hold();
  void release();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void add(Step step);
  void serve();
  bool await_work(Lock& lock);
  [[nodiscard]] std::chrono::nanoseconds callers_cpu_time() const;
  void take_step(Lock& lock, std::deque<Step>& from, Occasion occasion);
  [[nodiscard]] bool has_work() const { return !fresh_.empty() || polls_due_ != 0; }

  std::function<Step(device::Launch)> prepare_;
  std::mutex mutex_;
  std::condition_variable work_came_;
  std::condition_variable settled_;
  std::deque<Step> fresh_;
  std::deque<Step> parked_;
  size_t polls_due_ = 0;
  Occasion poll_occasion_ = Occasion::News;
  bool is_serving_ = false;
  bool is_busy_ = false;
  uint64_t steps_while_busy_ = 0;
  std::optional<clockid_t> caller_clock_;  // of the thread that is between poll() and settle()
  unsigned holds_ = 0;
  std::chrono::steady_clock::time_point hold_deadline_;
  std::unique_ptr<device::Scheduler> thread_ = device::make_worker_pool(1);
};

}  // namespace heddle::profile
