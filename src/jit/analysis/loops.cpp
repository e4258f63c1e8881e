// The loops of a graph whose blocks are in order.
#include <numeric>

#include "jit/analysis/graph.h"

namespace heddle::jit {

std::vector<Loop> find_innermost_loops(const Graph& graph) {
  std::vector<Loop> loops;
  BlockId after_last_latch = 0;
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    if (graph.blocks[id].ending != BasicBlock::Ending::Latch) continue;
    const BlockId header = graph.blocks[id].successors[0];
    if (header >= std::exchange(after_last_latch, id + 1)) loops.push_back({header, id});
  }
  return loops;
}

std::vector<unsigned> find_loop_depths(const Graph& graph) {
  std::vector<unsigned> depths(graph.blocks.size() + 1);
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    if (graph.blocks[id].ending != BasicBlock::Ending::Latch) continue;
    ++depths[graph.blocks[id].successors[0]];
    --depths[id + 1];
  }
  std::partial_sum(depths.begin(), depths.end(), depths.begin());
  return depths;
}

}  // namespace heddle::jit
