// The one thing that NVML asks of the driver. It finds this as the entry point "memory_in_use".
#pragma once

#include <cstdint>

namespace heddle::api {

// The bytes that this process holds on the GPU in that slot. It never starts the driver.
uint64_t memory_in_use(unsigned slot);

}  // namespace heddle::api
