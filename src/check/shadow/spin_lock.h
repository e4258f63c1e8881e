// A lock of one byte, for what is held a few nanoseconds. Zeroed memory is an open one.
#pragma once

#include <atomic>
#include <thread>

namespace heddle::check {

class SpinLock {
 public:
  void lock() {
    constexpr unsigned kPatience = 256;
    const std::atomic_ref is_held(is_held_);
    while (is_held.exchange(true, std::memory_order_acquire)) {
      for (unsigned turns = 0; is_held.load(std::memory_order_relaxed); ++turns) {
        if (turns >= kPatience) std::this_thread::yield();
      }
    }
  }
  void unlock() { std::atomic_ref(is_held_).store(false, std::memory_order_release); }

 private:
  bool is_held_;
};

}  // namespace heddle::check
