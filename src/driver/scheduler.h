// Chooses the scheduler of a run, and tells it what a proof of deadlock needs of the host and of memory.
#pragma once

#include <atomic>
#include <memory>

#include "device/launch.h"
#include "device/machine.h"

namespace heddle::driver {

std::unique_ptr<device::Scheduler> make_scheduler(const device::Machine& machine);

// How many threads sleep until a marker is reached.
inline std::atomic<unsigned> waiting_threads = 0;

}  // namespace heddle::driver
