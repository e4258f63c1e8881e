// Walks back from each register's uses, so the cost is in proportion to the sets that come out.
#include "jit/analysis/graph.h"

namespace heddle::jit {
namespace {

struct Mentions {
  std::vector<BlockId> read_first_in;
  IdSet written_in;
};

std::vector<Mentions> find_mentions(const Graph& graph, size_t registers) {
  std::vector<Mentions> mentions(registers);
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    const auto is_written = [&](RegisterId reg) {
      return !mentions[reg].written_in.empty() && mentions[reg].written_in.back() == id;
    };
    const auto use = [&](RegisterId reg) {
      if (!is_written(reg)) mentions[reg].read_first_in.push_back(id);
    };
    const BasicBlock& block = graph.blocks[id];
    for (const Node& node : block.nodes) {
      node.for_each_use(use);
      node.for_each_definition([&](RegisterId reg) {
        if (!is_written(reg)) mentions[reg].written_in.push_back(id);
      });
    }
    if (block.ending == BasicBlock::Ending::Branch) use(block.condition.index);
  }
  return mentions;
}

// Registers are added in rising order, so one that is in the set is at its end.
bool append(IdSet& set, RegisterId reg) {
  if (!set.empty() && set.back() == reg) return false;
  set.push_back(reg);
  return true;
}

}  // namespace

std::vector<std::vector<BlockId>> find_predecessors(const Graph& graph) {
  std::vector<std::vector<BlockId>> predecessors(graph.blocks.size());
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    for (const BlockId successor : graph.blocks[id].successors) {
      if (is_block(successor)) predecessors[successor].push_back(id);
    }
  }
  return predecessors;
}

void find_live_registers(Graph& graph, size_t registers) {
  const std::vector<std::vector<BlockId>> predecessors = find_predecessors(graph);
  std::vector<Mentions> mentions = find_mentions(graph, registers);
  for (RegisterId reg = 0; reg < registers; ++reg) {
    std::vector<BlockId>& pending = mentions[reg].read_first_in;
    while (!pending.empty()) {
      const BlockId id = pending.back();
      pending.pop_back();
      if (!append(graph.blocks[id].live_in, reg)) continue;
      for (const BlockId before : predecessors[id]) {
        if (append(graph.blocks[before].live_out, reg) && !mentions[reg].written_in.contains(before))
          pending.push_back(before);
      }
    }
  }
}

}  // namespace heddle::jit
