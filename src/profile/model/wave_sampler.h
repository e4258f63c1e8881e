// Chooses the waves of a large grid that are simulated: the first two, and then stretches that are spread
// evenly up to the last. Whole waves are left out, so the sample ends with the same partial wave as the grid.
#pragma once

#include <cstdint>

#include "profile/model/memory/request.h"

namespace heddle::profile::model {

class WaveSampler {
 public:
  // How far the simulation has come.
  struct Progress {
    Cycle time = 0;
    uint64_t work = 0;  // instructions
    uint64_t cost = 0;  // in the units of the budget
  };

  WaveSampler(uint64_t clusters, uint64_t wave, uint64_t budget)
      : clusters_(clusters), wave_(wave), budget_(budget) {}

  // Call it before each cluster is started. Returns how many to leave out first.
  uint64_t before_start(const Progress& progress);

  [[nodiscard]] uint64_t skipped() const { return skipped_; }
  // What each instruction adds to the time while the GPU is full.
  [[nodiscard]] double cycles_per_instruction() const;

 private:
  void plan(uint64_t cost);

  uint64_t clusters_, wave_, budget_;
  uint64_t started_ = 0;
  uint64_t skipped_ = 0;
  Progress first_, last_;  // at the starts of the second wave and of the latest

  // In waves.
  uint64_t stretch_ = 0;
  uint64_t until_gap_ = 0;
  uint64_t gaps_ = 0;
  uint64_t to_skip_ = 0;
};

}  // namespace heddle::profile::model
