// In some loops each lane reads a list of its own, of its own length, as over a row of a sparse matrix.
// Vectors suit those badly: every load is a gather, and many lanes are idle. So in each turn the loads, and
// the arithmetic on them, run in scalar code for one active lane after another. The rest is vector code as
// usual.
#pragma once

#include <optional>

#include "jit/emit/nodes.h"

namespace heddle::jit {

struct LaneByLane {
  Precomputed results;
  // Reached if a lane's check fails, with nothing changed. The caller fills it with the whole block.
  llvm::BasicBlock* fallback;
};

// Whether the block is the whole of a loop that lanes leave one by one.
bool suits_lane_by_lane(const Plan& plan, BlockId id);

// Call before the first node of such a block. It emits nothing if there are too few gathers.
std::optional<LaneByLane> load_lane_by_lane(Registers& registers);

}  // namespace heddle::jit
