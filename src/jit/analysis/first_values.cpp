#include "jit/analysis/first_values.h"

#include <map>
#include <set>

#include "jit/analysis/rewrite.h"
#include "jit/analysis/shapes.h"

namespace heddle::jit {
namespace {

// The first block to write a register, which others write too.
struct FirstValue {
  RegisterId reg;
  BlockId block;
  size_t position;  // of its last write there
  IdSet readers;    // the blocks that start with this value, whichever way a lane comes
};

size_t last_write(const BasicBlock& block, RegisterId reg) {
  size_t position = block.nodes.size() - 1;
  while (!block.nodes[position].defines(reg)) --position;
  return position;
}

// The blocks that need the register, and can start with what one of these left in it.
std::set<BlockId> reached_from(const Graph& graph, std::vector<BlockId> pending, RegisterId reg) {
  std::set<BlockId> reached;
  while (!pending.empty()) {
    const BlockId from = pending.back();
    pending.pop_back();
    for (const BlockId id : graph.blocks[from].successors) {
      if (is_block(id) && graph.blocks[id].live_in.contains(reg) && reached.insert(id).second &&
          !graph.blocks[id].defines(reg))
        pending.push_back(id);
    }
  }
  return reached;
}

std::vector<FirstValue> find_first_values(const Subject& subject, const Graph& graph) {
  std::map<RegisterId, IdSet> writers;
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    for (const Node& node : graph.blocks[id].nodes)
      node.for_each_definition([&](RegisterId reg) { writers[reg].add(id); });
  }
  std::vector<FirstValue> found;
  for (const auto& [reg, blocks] : writers) {
    if (blocks.size() == 1 || subject.register_bits(reg) == 1 || graph.blocks[0].live_in.contains(reg))
      continue;
    FirstValue first{reg, blocks[0], last_write(graph.blocks[blocks[0]], reg)};
    const Node& node = graph.blocks[first.block].nodes[first.position];
    if (node.guard || node.operation || !node.instruction->values[0].is_destination ||
        node.instruction->values[0].index != reg)
      continue;
    const std::set<BlockId> mixed = reached_from(graph, {blocks.begin() + 1, blocks.end()}, reg);
    std::ranges::set_difference(reached_from(graph, {first.block}, reg), mixed,
                                std::back_inserter(first.readers));
    if (!first.readers.empty()) found.push_back(std::move(first));
  }
  return found;
}

// Up to the block's own first write. Returns whether it read the register.
bool read_instead(Graph& graph, BasicBlock& block, RegisterId reg, RegisterId copy) {
  bool has_read = false;
  for (Node& node : block.nodes) {
    const auto is_read = [&](const ptx::Value& value) {
      return value.kind == ptx::ValueKind::Register && value.index == reg && node.reads(value);
    };
    if (std::ranges::any_of(node.instruction->values, is_read)) {
      ptx::Instruction renamed = *node.instruction;
      for (ptx::Value& value : renamed.values) value.index = is_read(value) ? copy : value.index;
      node.instruction = graph.adopt(std::move(renamed));
      has_read = true;
    }
    if (node.defines(reg)) break;
  }
  return has_read;
}

}  // namespace

void set_first_values_apart(Subject& subject, Graph& graph) {
  find_live_registers(graph, subject.registers.size());
  std::vector<FirstValue> values = find_first_values(subject, graph);
  if (!values.empty()) {
    const Shapes shapes(subject, graph);
    std::erase_if(values, [&](const FirstValue& first) {
      return !shapes.of_register(first.reg).is_varying ||
             shapes.of_block(first.block)[first.position][0].is_varying;
    });
  }
  for (const FirstValue& first : values) {
    const auto copy = static_cast<RegisterId>(subject.registers.size());
    bool is_read = false;
    for (const BlockId id : first.readers) is_read |= read_instead(graph, graph.blocks[id], first.reg, copy);
    if (!is_read) continue;
    const ptx::Type type = subject.registers[first.reg];
    subject.add_register(type);
    BasicBlock& block = graph.blocks[first.block];
    const auto written = block.nodes.begin() + static_cast<ptrdiff_t>(last_write(block, first.reg));
    block.nodes.insert(written + 1, {graph.adopt(make_copy(copy, first.reg, type)), written->index});
  }
  for (BasicBlock& block : graph.blocks) block.forget_analyses();
}

}  // namespace heddle::jit
