#include "jit/analysis/warp_order.h"

namespace heddle::jit {
namespace {

// Scattered accesses, as in a transposition, are nearer to each other within a block.
bool suits_rows(const Subject& subject, const Node& node, const NodeShapes& shapes) {
  const ptx::Instruction& instruction = *node.instruction;
  if (node.operation) return false;
  if (!is_access(instruction)) return true;
  const device::Space space = subject.space_of(instruction);
  return space != device::Space::Shared && space != device::Space::Generic &&
         !shapes[&address_operand(instruction) - instruction.values.data()].is_varying;
}

}  // namespace

bool runs_convoys(const Subject& subject) {
  return subject.function.is_kernel && !subject.is_instrumented && !is_long(subject.function);
}

WarpOrder choose_warp_order(const Subject& subject, const Graph& graph, const Shapes& shapes) {
  if (!runs_convoys(subject)) return WarpOrder::None;
  bool suits = subject.block.volume() != subject.block.x;
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    const BasicBlock& block = graph.blocks[id];
    suits &= !block.may_yield();
    for (size_t at = 0; at < block.nodes.size(); ++at)
      suits &= suits_rows(subject, block.nodes[at], shapes.of_block(id)[at]);
  }
  return suits ? WarpOrder::ByRow : WarpOrder::ByBlock;
}

std::vector<std::vector<BlockId>> find_likely_origins(const Graph& graph) {
  constexpr size_t kMostOrigins = 2;
  std::vector<BlockId> starts;
  for (const BasicBlock& block : graph.blocks) {
    if (block.ending == BasicBlock::Ending::Barrier) starts.push_back(block.successors[0]);
  }
  const std::vector<unsigned> depths = find_loop_depths(graph);
  std::ranges::sort(starts, std::greater(), [&](BlockId id) { return std::pair(depths[id], id); });
  std::vector<std::vector<BlockId>> origins(graph.blocks.size());
  for (const BlockId start : starts) {
    for (std::vector<BlockId> pending{start}; !pending.empty();) {
      const BlockId id = pending.back();
      pending.pop_back();
      if (!is_block(id) || origins[id].size() == kMostOrigins || std::ranges::count(origins[id], start) != 0)
        continue;
      origins[id].push_back(start);
      const BasicBlock& block = graph.blocks[id];
      if (block.ending != BasicBlock::Ending::Barrier)
        pending.insert(pending.end(), block.successors.begin(), block.successors.end());
    }
  }
  return origins;
}

}  // namespace heddle::jit
