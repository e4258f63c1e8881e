// Adds up a launch's tallies, by source line and by kind, and scales them from the sample to the whole grid.
#pragma once

#include <deque>

#include "profile/model/trace/tally.h"

namespace heddle::profile::model {

struct Counts {
  struct Accesses {
    report::AccessCost global, local, shared;
  };

  double instructions = 0;
  double lane_instructions = 0;
  double memory_instructions = 0;
  report::StallCycles stalls{};
  Accesses loads, stores, atomics, textures;  // cp.async counts as a load
  double shared_load_instructions = 0;
  double shared_store_instructions = 0;
  std::array<double, 5> arithmetic{};  // by Precision

  std::vector<report::LineProfile> lines;
  std::optional<report::WarpAccess> worst_global, worst_shared;
};

// `scale` is all the blocks over those that were simulated.
Counts add_up(const std::deque<Tally>& tallies, double scale);

}  // namespace heddle::profile::model
