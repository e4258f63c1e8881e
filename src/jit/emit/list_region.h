// Finds the loops that do little but walk a list, of another length in each lane. nvcc unrolls such a loop
// and adds a second for what is left over, so a region holds both, and the arithmetic between them.
#pragma once

#include <map>

#include "jit/analysis/plan.h"
#include "jit/analysis/steps.h"

namespace heddle::jit {

struct ListLoop : Loop {
  unsigned most_turns = 0;  // that it is likely to take, if it is a remainder
};

// Lanes enter only at its first block and all come to `exit`. Each of its loops walks a list.
struct ListRegion {
  IdSet blocks;
  BlockId exit;
  std::map<BlockId, ListLoop> loops;  // by header
  bool changes_memory = false;
  IdSet written;  // registers
  IdSet outputs;  // those of them that are needed at the exit

  [[nodiscard]] bool is_loop(BlockId id) const { return loops.contains(id); }
};

// Those of a segment, by their first blocks.
std::map<BlockId, ListRegion> find_list_regions(const Plan& plan, size_t segment);

// Of a list's step, in bytes or elements.
constexpr bool is_short(int64_t step) { return step >= -256 && step <= 256; }

}  // namespace heddle::jit
