// Runs the clusters that are outside the sample, with no probes.
#pragma once

#include <cstdint>

#include "device/launch.h"

namespace heddle::profile::model {

// None of them may wait for another. The calling thread works too, and alone if there are no workers. Throws
// KernelFailure.
void run_plain(const device::Launch& launch, uint64_t first, uint64_t end, device::Scheduler* workers,
               const std::function<void(uint64_t)>& on_finished);

}  // namespace heddle::profile::model
