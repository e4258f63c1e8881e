// The scheduler, if it has to know what the host is doing.
#pragma once

#include "device/shuffle.h"

namespace heddle::driver {

// Null unless the run is shuffled. It is set when the driver starts.
inline std::atomic<device::PacedScheduler*> pace_of_run = nullptr;

inline device::PacedScheduler* pace() { return pace_of_run.load(std::memory_order_acquire); }

// For a call that has found work unfinished, and that the program may repeat until it is not.
void let_work_run();

}  // namespace heddle::driver
