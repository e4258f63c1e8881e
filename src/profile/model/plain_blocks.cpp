#include "profile/model/plain_blocks.h"

#include <condition_variable>
#include <exception>
#include <mutex>

#include "device/cluster.h"
#include "support/cores.h"

namespace heddle::profile::model {
namespace {

// A worker may get to this after all is done and the launch is gone.
class Batch {
 public:
  Batch(const device::Launch& launch, uint64_t first, uint64_t end)
      : launch_(launch), next_(first), end_(end) {}

  void help(const std::function<void(uint64_t)>& on_finished) {
    std::unique_lock lock(mutex_);
    if (next_ >= end_) return;
    ++helpers_;
    lock.unlock();
    std::exception_ptr error;
    try {
      run(on_finished);
    } catch (...) {
      error = std::current_exception();
    }
    lock.lock();
    next_ = end_;
    if (error_ == nullptr) error_ = error;
    if (--helpers_ == 0) idle_.notify_all();
  }

  void finish() {
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [&] { return helpers_ == 0; });
    if (error_ != nullptr) std::rethrow_exception(error_);
  }

 private:
  void run(const std::function<void(uint64_t)>& on_finished) {
    const std::atomic<bool>& stopped = launch_.environment->stopped;
    device::Cluster cluster;
    cluster.prepare(launch_);
    for (uint64_t index = next_++; index < end_ && !stopped; index = next_++) {
      cluster.start(index);
      while (cluster.run() != device::Progress::None && !stopped) continue;
      if (on_finished) on_finished(index);
    }
  }

  const device::Launch& launch_;
  std::atomic<uint64_t> next_;
  uint64_t end_;
  std::mutex mutex_;
  std::condition_variable idle_;
  unsigned helpers_ = 0;
  std::exception_ptr error_;
};

}  // namespace

void run_plain(const device::Launch& launch, uint64_t first, uint64_t end, device::Scheduler* workers,
               const std::function<void(uint64_t)>& on_finished) {
  const auto batch = std::make_shared<Batch>(launch, first, end);
  for (unsigned left = workers != nullptr ? available_cores() : 0; left > 1; --left)
    workers->post([batch] { batch->help({}); });
  batch->help(on_finished);
  batch->finish();
}

}  // namespace heddle::profile::model
