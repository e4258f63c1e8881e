#include "jit/analysis/polling.h"

#include "jit/analysis/slice.h"

namespace heddle::jit {
namespace {

using ptx::Modifier;
using ptx::Opcode;
using ptx::ValueKind;

Reach reach_of(const ptx::Instruction& instruction, const std::vector<bool>& is_read,
               const std::vector<Reach>& function_reach) {
  const Reach of_space = instruction.space() == ptx::Space::Shared ? Reach::Block : Reach::Grid;
  const auto is_used = [&](const ptx::Value& value) {
    return value.kind == ValueKind::Register && is_read[value.index];
  };
  switch (instruction.opcode) {
    case Opcode::Ld:
      return is_strong_access(instruction) && instruction.space() != ptx::Space::Local ? of_space
                                                                                       : Reach::None;
    case Opcode::Atom: return std::ranges::any_of(instruction.operand(0), is_used) ? of_space : Reach::None;
    case Opcode::Fence: return instruction.has(Modifier::Proxy) ? Reach::None : Reach::Grid;
    case Opcode::Nanosleep: return Reach::Block;
    case Opcode::Mov: return reads_clock(instruction) ? Reach::Grid : Reach::None;
    case Opcode::Call: {
      const ptx::Value& target = instruction.operand(1)[0];
      return target.kind == ValueKind::Function ? function_reach[target.index] : Reach::Grid;
    }
    default: {
      const std::optional<Operation> operation = find_operation(instruction);
      return operation && operation->effect == Effect::Senses ? Reach::Block : Reach::None;
    }
  }
}

}  // namespace

bool is_strong_access(const ptx::Instruction& instruction) {
  return instruction.has_any({Modifier::Volatile, Modifier::Relaxed, Modifier::Acquire, Modifier::Release,
                              Modifier::CacheGlobal, Modifier::CacheVolatile});
}

std::vector<Reach> find_reach(const ptx::Function& function, const std::vector<Reach>& function_reach) {
  std::vector<bool> is_read(function.registers.size());
  for (const ptx::Instruction& instruction : function.body) {
    for (const ptx::Value& value : instruction.values) {
      if (value.kind == ValueKind::Register && !value.is_destination) is_read[value.index] = true;
    }
  }
  std::vector<Reach> reach;
  for (const ptx::Instruction& instruction : function.body)
    reach.push_back(reach_of(instruction, is_read, function_reach));
  return reach;
}

void mark_polling_loops(Graph& graph, const std::vector<Reach>& reach) {
  // One past the last block so far with each reach. A loop is all the blocks from its header to its latch.
  BlockId block_reach_end = 0;
  BlockId grid_reach_end = 0;
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    BasicBlock& block = graph.blocks[id];
    for (const Node& node : block.nodes) {
      if (reach[node.index] == Reach::Block) block_reach_end = id + 1;
      if (reach[node.index] == Reach::Grid) grid_reach_end = id + 1;
    }
    if (block.ending != BasicBlock::Ending::Latch) continue;
    if (block_reach_end > block.successors[0]) block.out_of_fuel = device::Yield::PollingBlock;
    if (grid_reach_end > block.successors[0]) block.out_of_fuel = device::Yield::PollingGrid;
  }
}

}  // namespace heddle::jit
