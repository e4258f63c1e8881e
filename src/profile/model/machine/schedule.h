// Orders a span's instructions as ptxas does: what lies on the longest path goes first, which hoists the
// loads, for as long as there are registers to hold the results.
#pragma once

#include <cstdint>
#include <vector>

#include "profile/model/machine/graph.h"

namespace heddle::profile::model {

// Returns the nodes that are instructions. Sums and moves are given to the pipe that has less to do.
std::vector<uint32_t> schedule(Graph& graph, unsigned registers, const device::Timing& timing);

// How long after its source a node can issue, unless a scoreboard covers that.
unsigned fixed_latency(const Graph& graph, const Edge& edge, const device::Timing& timing);

}  // namespace heddle::profile::model
