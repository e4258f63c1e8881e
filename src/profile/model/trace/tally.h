// What one launch has counted in one function.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "profile/model/machine/recipes.h"
#include "profile/model/trace/trace.h"

namespace heddle::profile::model {

struct OperationTally {
  struct Cost {
    uint64_t requests = 0;
    uint64_t actual = 0;
    uint64_t ideal = 0;
  };

  std::array<uint64_t, report::kStalls> stalls{};
  Cost global, local, shared;
};

// Turns of a loop are recorded as its rolled segment, and may be timed as its unrolled one.
struct SegmentTally {
  uint64_t recorded = 0;
  uint64_t recorded_lanes = 0;
  uint64_t timed = 0;
  uint32_t number = 0;  // among all the segments of the launch
};

struct Tally {
  Tally(const Analysis& function, const Code& machine, uint32_t first_segment)
      : analysis(function),
        code(machine),
        operations(code.operations.size()),
        segments(code.segments.size()),
        worst_waste(function.function.body.size()) {
    for (SegmentTally& segment : segments) segment.number = first_segment++;
  }

  const Analysis& analysis;
  const Code& code;
  std::vector<OperationTally> operations;
  std::vector<SegmentTally> segments;

  // By instruction: its most wasteful access, if any wasted something.
  std::vector<uint8_t> worst_waste;
  std::map<uint32_t, report::WarpAccess> examples;
};

}  // namespace heddle::profile::model
