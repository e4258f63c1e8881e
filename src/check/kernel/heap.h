// malloc and free in kernels. Each allocation gets a gap after it, and a freed one is not used again until
// the heap is full. It is thread-safe.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "check/kernel/watch.h"
#include "check/shadow/region.h"

namespace heddle::check {

class KernelHeap {
 public:
  device::Address allocate(Watch& watch, const device::Warp& warp, unsigned lane, uint64_t size,
                           uint64_t alignment);
  bool free(Watch& watch, const device::Warp& warp, unsigned lane, device::Address address);

  static void report_leaks(const Memory& memory, Findings& findings);

 private:
  std::mutex mutex_;
  std::deque<std::pair<const device::Heap*, std::shared_ptr<Region>>> quarantine_;
};

}  // namespace heddle::check
