// In a grid-stride loop a warp's turns are far apart in memory, and the warps of a block are side by side.
// Run one warp at a time, it would defeat the host's caches. So its warps give way to each other after every
// turn, and its accesses prefetch for later turns.
#pragma once

#include <vector>

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

// By basic block: whether it is in an innermost loop that steps by a multiple of the grid's threads along x.
std::vector<bool> find_grid_stride_loops(const Subject& subject, const Graph& graph,
                                         const std::vector<Loop>& loops);

}  // namespace heddle::jit
