#include "profile/timeline/front_end.h"

#include <algorithm>

namespace heddle::profile {

double FrontEnd::crossing() const {
  const auto& launch = timing_.launch;
  return std::max(launch.latency_ns - launch.call_ns - launch.interval_ns - kernel_drain(), 0.0) / 2;
}

double FrontEnd::graph_start() const {
  const auto& launch = timing_.launch;
  const double explained = launch.graph_call_ns + 2 * crossing() + launch.graph_node_ns + kernel_drain();
  return std::max(launch.graph_latency_ns - explained, 0.0);
}

double FrontEnd::kernel_drain() const {
  return drain(timing_.launch.timed_kernel_ns, timing_.launch.call_ns, timing_.launch.interval_ns);
}

// The GPU writes the first event while the host is in the call, and the second after the work has drained.
double FrontEnd::drain(double between_events, double call, double interval) const {
  return std::max(between_events - std::max(call, timing_.launch.event_ns) - interval, 0.0);
}

}  // namespace heddle::profile
