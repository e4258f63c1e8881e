// Decides which launches need no model: those that repeat a long run of launches which all took the same
// time. An argument that changed during that run evidently does not matter; a change in any other ends the
// run. Data may matter too, so the model is still asked, ever less often.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace heddle::profile {

// Follows the launches of one kernel in one shape.
class Repeats {
 public:
  // Whether this launch may have the figures of the last that was modelled. If so, it is counted.
  bool admit(std::span<const std::byte> arguments);

  void note_modelled(std::span<const std::byte> arguments, double nanoseconds);

 private:
  std::vector<std::byte> arguments_;  // of the run's first launch
  std::vector<bool> varies_;          // for each of their words
  double nanoseconds_ = 0;            // likewise
  uint64_t length_ = 0;
  uint64_t unmodelled_ = 0;  // in a row
};

}  // namespace heddle::profile
