// Recognises the loop that takes the few turns which an unrolled one leaves over.
#pragma once

#include "jit/emit/list_region.h"

namespace heddle::jit {

// A branch either skips to `meeting`, or goes there by the loop and the blocks around it, which do not
// branch.
struct Remainder {
  size_t skipping_edge;
  std::vector<BlockId> before;
  BlockId header;
  std::vector<BlockId> after;
  BlockId meeting;
  // It steps by 1, and the loop ends as it comes to 0.
  RegisterId counter;
  bool counts_up;
  int64_t most_turns;  // if it is what it seems
};

std::optional<Remainder> find_remainder(const Plan& plan, const ListRegion& region, BlockId branch);

}  // namespace heddle::jit
