// The math library is full of branches around a few instructions, which lanes take at random. Running those
// under a guard is cheaper than parting the lanes, and keeps the warp in the converged version.
#pragma once

#include "jit/analysis/graph.h"

namespace heddle::jit {

// Call before order_blocks(), which drops the blocks that this leaves empty.
void remove_short_branches(Graph& graph, size_t registers);

}  // namespace heddle::jit
