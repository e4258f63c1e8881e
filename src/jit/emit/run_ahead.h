// In some loops each lane reads a list of its own, of its own length, as over a row of a sparse matrix.
// Vectors suit those badly: every load is a gather, and most lanes wait for the longest list. If such a loop
// changes only registers, each lane first runs alone, in scalar code, up to the start of its last turn.
// The warp takes that turn together, and any in which a lane's check has failed.
#pragma once

#include "jit/emit/registers.h"

namespace heddle::jit {

// Call before the block's first node. It emits nothing unless the block is the whole of such a loop.
void run_lanes_ahead(Registers& registers, BlockId id);

}  // namespace heddle::jit
