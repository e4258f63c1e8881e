// Kernels and library calls on a GPU that they may have to share. A kernel needs its share of the block
// slots, and of the SMs' and DRAM's throughput, so small grids overlap and full ones take turns.
#pragma once

#include "device/spec.h"
#include "driver/stream/library_call.h"
#include "profile/timeline/card.h"
#include "report/profile/kernel_profile.h"

namespace heddle::profile {

// What a kernel asks of an otherwise idle GPU. The shares are from 0 to 1.
struct Load {
  double nanoseconds = 0;  // beyond what an empty kernel takes
  double block_slots = 0;
  double sm_throughput = 0;
  double dram = 0;
};

Load load_of(const report::KernelProfile& profile, const device::Spec& spec);

// From the calibrated rate of a large product, DRAM's, and the steps that must follow each other.
Load estimate_load(const driver::LibraryCost& cost, const device::Spec& spec);

// Starting a kernel takes `interval`, and needs nothing that other kernels hold.
Interval book_kernel(Card& card, double ready, double interval, const Load& load);

}  // namespace heddle::profile
