#include "jit/analysis/strip_width.h"

#include "jit/backend.h"

namespace heddle::jit {
namespace {

// In instructions.
constexpr size_t kWholeWarpBudget = 400;
constexpr size_t kShortLoop = 150;

}  // namespace

unsigned vector_lanes() { return host_has_masks() ? 16 : 8; }

std::vector<unsigned> choose_strip_lanes(const Graph& graph, Tier tier) {
  // Without AVX-512 a whole warp is four vectors or more, too much code for a draft.
  if (tier == Tier::Draft && !host_has_masks()) return std::vector(graph.blocks.size(), vector_lanes());
  std::vector<size_t> starts{0};
  for (const BasicBlock& block : graph.blocks) starts.push_back(starts.back() + block.nodes.size());
  std::vector<unsigned> lanes(graph.blocks.size(),
                              starts.back() <= kWholeWarpBudget ? device::kWarpSize : vector_lanes());
  size_t spent = 0;
  for (BlockId latch = 0; latch < graph.blocks.size(); ++latch) {
    if (graph.blocks[latch].ending != BasicBlock::Ending::Latch) continue;
    const BlockId header = graph.blocks[latch].successors[0];
    const size_t size = starts[latch] - starts[header];
    if (size > kShortLoop || spent + size > kWholeWarpBudget) continue;
    spent += size;
    std::fill(lanes.begin() + header, lanes.begin() + latch, device::kWarpSize);
  }
  return lanes;
}

}  // namespace heddle::jit
