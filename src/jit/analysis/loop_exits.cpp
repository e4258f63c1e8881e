#include "jit/analysis/loop_exits.h"

#include <map>
#include <ranges>

#include "jit/analysis/rewrite.h"
#include "jit/analysis/shapes.h"

namespace heddle::jit {
namespace {

// How many basic blocks before a loop are searched for a register's first value.
constexpr unsigned kLookBack = 4;

class LoopCopier {
 public:
  LoopCopier(Subject& subject, Graph& graph)
      : subject_(subject),
        graph_(graph),
        predecessors_(find_predecessors(graph)),
        before_(graph.blocks.size()) {}

  void rewrite(const Loop& loop) {
    const std::optional<BlockId> entry = only_way_in(loop);
    if (!entry) return;
    own_ = {};
    for (BlockId id = loop.header; id < loop.latch; ++id) choose_registers(loop, graph_.blocks[id]);
    if (own_.empty()) return;
    copy_in(loop, *entry);
    for (BlockId id = loop.header; id < loop.latch; ++id) {
      rename(graph_.blocks[id]);
      for (size_t edge = 0; edge < graph_.blocks[id].successors.size(); ++edge) copy_out(loop, id, edge);
    }
  }

  // Puts the new blocks in their places.
  void finish() {
    std::vector<BlockId> order;
    for (BlockId id = 0; id < before_.size(); ++id) {
      order.insert(order.end(), before_[id].begin(), before_[id].end());
      order.push_back(id);
    }
    renumber(graph_, order);
  }

 private:
  [[nodiscard]] std::optional<BlockId> only_way_in(const Loop& loop) const {
    std::optional<BlockId> entry;
    for (BlockId id = loop.header; id <= loop.latch; ++id) {
      for (const BlockId from : predecessors_[id]) {
        if (loop.contains(from)) continue;
        if (entry || id != loop.header) return std::nullopt;
        entry = from;
      }
    }
    return entry;
  }

  void choose_registers(const Loop& loop, const BasicBlock& block) {
    const auto is_needed_outside = [&](RegisterId reg) {
      return std::ranges::any_of(block.waiting, [&](BlockId other) {
        return !loop.contains(other) && graph_.blocks[other].live_in.contains(reg);
      });
    };
    for (const Node& node : block.nodes) {
      node.for_each_definition([&](RegisterId reg) {
        if (own_.contains(reg) || !block.live_out.contains(reg) || !is_needed_outside(reg)) return;
        own_[reg] = subject_.add_register(subject_.registers[reg]);
      });
    }
  }

  void rename(BasicBlock& block) {
    const auto rename_value = [&](ptx::Value& value) {
      const bool is_own = value.kind == ptx::ValueKind::Register && own_.contains(value.index);
      if (is_own) value.index = own_[value.index];
      return is_own;
    };
    rename_value(block.condition);
    for (Node& node : block.nodes) {
      if (node.guard) rename_value(*node.guard);
      ptx::Instruction renamed = *node.instruction;
      if (std::ranges::count_if(renamed.values, rename_value) != 0)
        node.instruction = graph_.adopt(std::move(renamed));
    }
  }

  // A constant is given afresh, since the register that it was put in may be a vector for other reasons.
  [[nodiscard]] const ptx::Instruction* find_constant(RegisterId reg, BlockId id) const {
    for (unsigned count = 0; count < kLookBack; ++count, id = predecessors_[id][0]) {
      for (const Node& node : std::views::reverse(graph_.blocks[id].nodes)) {
        if (!node.defines(reg)) continue;
        const ptx::Instruction& move = *node.instruction;
        const bool is_constant = move.opcode == ptx::Opcode::Mov && !node.guard && move.values.size() == 2 &&
                                 move.values[1].kind == ptx::ValueKind::Immediate;
        return is_constant ? &move : nullptr;
      }
      if (predecessors_[id].size() != 1) break;
    }
    return nullptr;
  }

  void copy_in(const Loop& loop, BlockId entry) {
    std::vector<ptx::Instruction> moves;
    for (const auto& [reg, own] : own_) {
      if (!graph_.blocks[loop.header].live_in.contains(reg)) continue;
      const ptx::Instruction* constant = find_constant(reg, entry);
      moves.push_back(constant != nullptr ? *constant : make_copy(own, reg, subject_.registers[reg]));
      moves.back().values[0].index = own;
    }
    const std::vector<BlockId>& successors = graph_.blocks[entry].successors;
    const size_t edge = std::ranges::find(successors, loop.header) - successors.begin();
    before_[loop.header].push_back(split_edge(entry, edge, std::move(moves)));
  }

  // The copies run next, before the loop can change what they read.
  void copy_out(const Loop& loop, BlockId id, size_t edge) {
    const BlockId target = graph_.blocks[id].successors[edge];
    if (!is_block(target) || loop.contains(target)) return;
    std::vector<ptx::Instruction> moves;
    for (const auto& [reg, own] : own_) {
      if (graph_.blocks[target].live_in.contains(reg))
        moves.push_back(make_copy(reg, own, subject_.registers[reg]));
    }
    if (moves.empty()) return;
    const BlockId added = split_edge(id, edge, std::move(moves));
    before_[id + 1].push_back(added);
    std::ranges::replace(predecessors_[target], id, added);
  }

  BlockId split_edge(BlockId from, size_t edge, std::vector<ptx::Instruction> instructions) {
    const auto added = static_cast<BlockId>(graph_.blocks.size());
    BasicBlock block{.successors = {std::exchange(graph_.blocks[from].successors[edge], added)},
                     .last_instruction = graph_.blocks[from].last_instruction};
    for (ptx::Instruction& instruction : instructions)
      block.nodes.push_back({graph_.adopt(std::move(instruction)), block.last_instruction});
    graph_.blocks.push_back(std::move(block));
    predecessors_.push_back({from});
    return added;
  }

  Subject& subject_;
  Graph& graph_;
  std::vector<std::vector<BlockId>> predecessors_;
  std::vector<std::vector<BlockId>> before_;  // the new blocks that go before each old one
  std::map<RegisterId, RegisterId> own_;      // the current loop's, by the register that each stands for
};

}  // namespace

void copy_at_loop_exits(Subject& subject, Graph& graph) {
  find_live_registers(graph, subject.registers.size());
  const Shapes shapes(subject, graph);  // for where lanes wait
  LoopCopier copier(subject, graph);
  for (const Loop& loop : find_innermost_loops(graph)) copier.rewrite(loop);
  copier.finish();
  for (BasicBlock& block : graph.blocks) block.forget_analyses();
}

}  // namespace heddle::jit
