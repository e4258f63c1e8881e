// The way of work from the host's call to the GPU, and of its end back. A device file has what a program can
// measure, which are sums of these delays; this takes the sums apart.
#pragma once

#include "device/timing.h"

namespace heddle::profile {

class FrontEnd {
 public:
  explicit FrontEnd(const device::Timing& timing) : timing_(timing) {}

  // From the end of a call until the GPU has its work. The news of an end takes as long to reach the host.
  [[nodiscard]] double crossing() const;
  // What a graph takes to start, beyond that.
  [[nodiscard]] double graph_start() const;
  [[nodiscard]] double kernel_drain() const;
  // For work that costs the host `call` and holds its stream for `interval`, but takes `between_events`.
  [[nodiscard]] double drain(double between_events, double call, double interval) const;

 private:
  const device::Timing& timing_;
};

}  // namespace heddle::profile
