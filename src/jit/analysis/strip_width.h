// Trades running time against compile time, which grows with the vector code; see emit/strips.h.
#pragma once

#include <vector>

#include "jit/analysis/graph.h"
#include "jit/tier.h"

namespace heddle::jit {

// How many 32-bit lanes a strip has when it is not the whole warp.
unsigned vector_lanes();

// How many lanes each basic block computes at a time: the whole warp in a small function and in short
// loops, and a strip elsewhere.
std::vector<unsigned> choose_strip_lanes(const Graph& graph, Tier tier);

}  // namespace heddle::jit
