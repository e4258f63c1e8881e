// Which parts of a stopped split's frame bear on what it will do, for a proof of deadlock (device/inquiry.h).
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "device/inquiry.h"

namespace heddle::jit {

// It remembers its answers, so it must not outlive the kernels.
class Relevance {
 public:
  // Null if a clock may bear on it.
  const std::vector<device::FramePart>* of(const device::Split& split);

 private:
  // By routine, resume point, and whether it was called.
  std::map<std::tuple<const device::Routine*, uint32_t, bool>, std::optional<std::vector<device::FramePart>>>
      known_;
};

}  // namespace heddle::jit
