// Finds the loops that do little but read a list, of another length in each lane. nvcc unrolls such a loop
// and adds a second for what is left over, so a region holds both, and the arithmetic between them.
#pragma once

#include <map>

#include "jit/analysis/plan.h"
#include "jit/analysis/steps.h"

namespace heddle::jit {

struct ListLoop : Loop {
  unsigned most_turns = 0;  // that it is likely to take, if it is a remainder
};

// Lanes enter only at its first block and all come to `exit`. It only reads memory, and each of its loops
// walks a list.
struct ListRegion {
  IdSet blocks;
  BlockId exit;
  std::map<BlockId, ListLoop> loops;  // by header
  IdSet written;                      // registers
  IdSet outputs;                      // those of them that are needed at the exit

  [[nodiscard]] bool is_loop(BlockId id) const { return loops.contains(id); }
};

// Those of a segment, by their first blocks.
std::map<BlockId, ListRegion> find_list_regions(const Plan& plan, size_t segment);

// A source that moves a short way in each turn.
std::optional<Stepping> find_short_step(const Steps& steps, const ptx::Value& source, BlockId id, size_t at);

}  // namespace heddle::jit
