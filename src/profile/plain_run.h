// Runs a launch without the timing model, on the calling thread, with its blocks in order.
#pragma once

#include <optional>

#include "device/cluster.h"
#include "device/launch.h"

namespace heddle::profile {

// The kernel must be one that cannot wait for other blocks. `storage` may be kept from launch to launch.
std::optional<device::Failure> run_plainly(const device::Launch& launch,
                                           std::unique_ptr<device::Cluster>& storage);

}  // namespace heddle::profile
