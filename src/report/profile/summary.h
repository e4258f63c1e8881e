// A run's launches folded into groups, and its other work into totals: what every form of the report tells.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/profile/run_profile.h"

namespace heddle::report {

// The launches of one kernel in one shape, or in all its shapes if it has more than kMostShapes.
struct KernelGroup {
  const Measurement* typical = nullptr;  // about half of the group's time is in longer launches
  uint64_t launches = 0;
  uint64_t repeats = 0;  // of those, how many ran without the model
  size_t shapes = 1;
  double total = 0;  // in nanoseconds
  double shortest = 0;
  double longest = 0;
};

// All copies, fills, migrations or library calls of one name.
struct WorkTotal {
  SpanKind kind = SpanKind::Copy;
  std::string name;
  bool is_pageable = false;
  uint64_t count = 0;
  double bytes = 0;
  double operations = 0;
  double total = 0;
};

// It points into the run.
struct ProfileSummary {
  std::vector<KernelGroup> kernels;  // the longest total first, as in `work`
  std::vector<WorkTotal> work;
  std::vector<uint32_t> group_of;  // for each selected measurement, its index in `kernels`
  uint64_t launches = 0;
  double kernel_time = 0;
  double run_time = 0;  // from the first CUDA call to the last end, added up over the processes
};

ProfileSummary summarize(const RunProfile& run);

}  // namespace heddle::report
