#include "profile/serial_scheduler.h"

#include <pthread.h>

#include <cfenv>
#include <utility>

namespace heddle::profile {
namespace {

using namespace std::chrono_literals;

// Far longer than the host takes from one call to the next, so that time seldom decides anything.
constexpr std::chrono::microseconds kFirstPatience = 100ms;
constexpr std::chrono::microseconds kLaterPatience = 50us;
constexpr std::chrono::milliseconds kBusyCaller = 1ms;
constexpr std::chrono::milliseconds kHoldPatience = 200ms;
// A graph can loop, or launch itself, until the host tells it to stop.
constexpr uint64_t kMostStepsAwaited = 20'000;

}  // namespace

SerialScheduler::SerialScheduler(std::function<Step(device::Launch)> prepare)
    : prepare_(std::move(prepare)) {}

void SerialScheduler::submit(device::Launch launch) { add(prepare_(std::move(launch))); }

void SerialScheduler::post(std::function<void()> task) {
  add([task = std::move(task)](Occasion) {
    task();
    return true;
  });
}

void SerialScheduler::add(Step step) {
  const Lock lock(mutex_);
  fresh_.push_back(std::move(step));
  is_busy_ = true;
  work_came_.notify_one();
  if (!std::exchange(is_serving_, true)) thread_->post([this] { serve(); });
}

void SerialScheduler::settle() {
  Lock lock(mutex_);
  caller_clock_.reset();
  while (true) {
    settled_.wait(lock, [&] { return !is_busy_ || steps_while_busy_ >= kMostStepsAwaited; });
    if (holds_ == 0 || !settled_.wait_until(lock, hold_deadline_, [&] { return holds_ == 0; })) return;
  }
}

void SerialScheduler::poll() {
  {
    const Lock lock(mutex_);
    if (parked_.empty()) return;
    polls_due_ = parked_.size();
    poll_occasion_ = Occasion::News;
    is_busy_ = true;
    work_came_.notify_one();
  }
  settle();
  const Lock lock(mutex_);
  pthread_getcpuclockid(pthread_self(), &caller_clock_.emplace());
}

std::chrono::nanoseconds SerialScheduler::callers_cpu_time() const {
  timespec time{};
  if (caller_clock_) clock_gettime(*caller_clock_, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// Returns false if none came. A call that is busy, as when it compiles a kernel, will bring news soon.
bool SerialScheduler::await_work(Lock& lock) {
  const auto patience = poll_occasion_ == Occasion::Time ? kLaterPatience : kFirstPatience;
  while (true) {
    const auto before = callers_cpu_time();
    if (work_came_.wait_for(lock, patience, [&] { return has_work(); })) return true;
    if (callers_cpu_time() - before < kBusyCaller) return false;
  }
}

void SerialScheduler::hold() {
  const Lock lock(mutex_);
  ++holds_;
  hold_deadline_ = std::chrono::steady_clock::now() + kHoldPatience;
}

void SerialScheduler::release() {
  const Lock lock(mutex_);
  --holds_;
  settled_.notify_all();
}

void SerialScheduler::serve() {
  std::fesetenv(FE_DFL_ENV);  // the thread starts with the rounding of the one that made it
  Lock lock(mutex_);
  while (true) {
    const bool is_starving = steps_while_busy_ >= kMostStepsAwaited && polls_due_ != 0 && !parked_.empty();
    if (!fresh_.empty() && !is_starving) {
      take_step(lock, fresh_, Occasion::First);
    } else if (polls_due_ != 0 && !parked_.empty()) {
      --polls_due_;
      take_step(lock, parked_, poll_occasion_);
    } else {
      polls_due_ = steps_while_busy_ = 0;
      is_busy_ = false;
      settled_.notify_all();
      if (parked_.empty()) break;
      if (await_work(lock)) continue;
      polls_due_ = parked_.size();
      poll_occasion_ = Occasion::Time;
    }
  }
  is_serving_ = false;
}

void SerialScheduler::take_step(Lock& lock, std::deque<Step>& from, Occasion occasion) {
  Step step = std::move(from.front());
  from.pop_front();
  lock.unlock();
  if (step(occasion)) step = nullptr;
  lock.lock();
  if (!step || occasion == Occasion::First) {
    polls_due_ = parked_.size();
    poll_occasion_ = Occasion::News;
  }
  if (step) parked_.push_back(std::move(step));
  if (++steps_while_busy_ == kMostStepsAwaited) settled_.notify_all();
}

}  // namespace heddle::profile
