// Finds the loops that do little but read a list, of another length in each lane. nvcc unrolls such a loop
// and adds a second for what is left over, so a region holds both, and the arithmetic between them.
#pragma once

#include <map>

#include "jit/analysis/plan.h"
#include "jit/analysis/steps.h"

namespace heddle::jit {

// Lanes enter only at its first block and all come to `exit`. It only reads memory, and each of its loops is
// one block that walks a list.
struct ListRegion {
  IdSet blocks;
  BlockId exit;
  // By the header of each loop: the most turns that it is likely to take if it is a remainder, or else 0.
  std::map<BlockId, unsigned> loops;
  IdSet written;  // registers
  IdSet outputs;  // those of them that are needed at the exit

  [[nodiscard]] bool is_loop(BlockId id) const { return loops.contains(id); }
};

// Those of a segment, by their first blocks.
std::map<BlockId, ListRegion> find_list_regions(const Plan& plan, size_t segment);

// Which edge leaves a loop of one block.
size_t way_out_of_list(const Graph& graph, BlockId header);

// How far a source moves in each turn, if that is a short way.
std::optional<int64_t> find_short_step(const Steps& steps, const ptx::Value& source, size_t at);

}  // namespace heddle::jit
