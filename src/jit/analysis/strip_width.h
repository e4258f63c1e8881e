// Trades running time against compile time, which grows with the vector code; see emit/strips.h.
#pragma once

#include <vector>

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"
#include "jit/tier.h"

namespace heddle::jit {

// How many 32-bit lanes a vector of the host has, or at least 8.
unsigned vector_lanes();

// How many lanes each basic block computes at a time: in final code, the whole warp in a small function and
// in short loops. Elsewhere it is one or two vectors.
std::vector<unsigned> choose_strip_lanes(const Subject& subject, const Graph& graph, Tier tier);

}  // namespace heddle::jit
