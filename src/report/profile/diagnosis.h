// What a kernel's counters mean: what limits it, and how well it uses warps, memory and caches.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/profile/run_profile.h"

namespace heddle::report {

// All of a kernel's lines added up.
LineProfile sum_lines(const KernelProfile& profile);

double total_cycles(const StallCycles& stalls);

// "DRAM bandwidth", or "latency".
std::string_view limiter_name(const KernelProfile& profile);
// The same with its evidence: "DRAM bandwidth, at 91% of its peak".
std::string describe_limiter(const Measurement& kernel);

struct Indicator {
  std::string_view name;  // "coalescing"
  std::string value;      // "25%"
  std::string detail;     // "16.0 sectors a request, where 4.0 would do"
  bool is_poor = false;
};

// Occupancy, divergence, coalescing, bank conflicts and hit rates.
std::vector<Indicator> indicators(const Measurement& kernel);

}  // namespace heddle::report
