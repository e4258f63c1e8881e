// A loop that does little but read a list, of another length in each lane, is quickest as the host would
// write it: each lane in turn goes to the end of its own, with its registers in the host's.
#pragma once

#include "jit/emit/lane_by_lane.h"

namespace heddle::jit {

// Whether the block is the whole of such a loop.
bool is_list_loop(const Plan& plan, BlockId id);

// Which of the block's edges leaves the loop.
size_t way_out_of_list(const Plan& plan, BlockId id);

// Runs all the turns. The results are those of each lane's last, for every node.
LaneByLane walk_lists(Registers& registers);

}  // namespace heddle::jit
