// The order in which a convoy takes its warps. See device::Convoy.
#pragma once

#include "jit/analysis/frame_plan.h"

namespace heddle::jit {

enum class WarpOrder : uint8_t {
  None,     // it runs no convoys
  ByBlock,  // all the warps of a block, and then those of the next
  // The first warp of each block along x, then the second, and so on. In a 2-D grid that follows the rows of
  // an array, as the host's memory likes. It needs warps that share nothing and never yield.
  ByRow,
};

bool runs_convoys(const Subject& subject);

WarpOrder choose_warp_order(const Subject& subject, const Graph& graph, const Shapes& shapes);

// For each basic block, the one or two after a barrier that a warp is likeliest to have come to it from. The
// next warp of the convoy is probably waiting there.
std::vector<std::vector<BlockId>> find_likely_origins(const Graph& graph);

}  // namespace heddle::jit
