#include "driver/stream/service_thread.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <thread>

#include "support/threads.h"

namespace heddle::driver {

void ServiceThread::post(std::function<bool()> task) {
  const std::lock_guard lock(mutex_);
  if (!started_) std::thread([this] { serve(); }).detach();
  started_ = true;
  tasks_.push_back(std::move(task));
  posted_.notify_one();
}

void ServiceThread::serve() {
  pthread_setname_np(pthread_self(), kServiceThreadName);
  constexpr std::chrono::microseconds kRetryInterval(100);
  std::vector<std::function<bool()>> unfinished;
  while (true) {
    {
      std::unique_lock lock(mutex_);
      const auto has_new = [&] { return !tasks_.empty(); };
      if (unfinished.empty()) {
        posted_.wait(lock, has_new);
      } else {
        posted_.wait_for(lock, kRetryInterval, has_new);
      }
      std::ranges::move(tasks_, std::back_inserter(unfinished));
      tasks_.clear();
    }
    std::erase_if(unfinished, [](const auto& task) { return task(); });
  }
}

}  // namespace heddle::driver
