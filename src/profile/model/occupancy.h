// How much of a kernel one SM holds, and what is then left for L1.
#pragma once

#include "device/launch.h"
#include "profile/model/model.h"

namespace heddle::profile::model {

struct Residency {
  report::Occupancy occupancy;  // all but what it achieves
  unsigned warps_per_block = 0;
  // A warp gives up its place and its registers when it exits, and a block its shared memory.
  unsigned most_warps = 0;
  unsigned most_blocks = 0;
  unsigned l1_bytes = 0;
};

Residency find_residency(const device::Launch& launch, const KernelResources& resources);

}  // namespace heddle::profile::model
