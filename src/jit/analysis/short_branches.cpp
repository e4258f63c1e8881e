#include "jit/analysis/short_branches.h"

#include "jit/analysis/subject.h"

namespace heddle::jit {
namespace {

using Ending = BasicBlock::Ending;
using enum ptx::Opcode;

// In instructions, for each way.
constexpr size_t kLongestArm = 8;

bool is_quick(const Node& node) {
  constexpr std::array kQuick{Add, Sub, Mul,  Mad,  Fma, Abs, Neg, Min, Max, Copysign,
                              Mov, Cvt, Setp, Selp, And, Or,  Xor, Not, Shl, Shr};
  return !node.operation && !node.guard && std::ranges::count(kQuick, node.instruction->opcode) != 0 &&
         std::ranges::count(node.instruction->values, ptx::ValueKind::Special, &ptx::Value::kind) == 0;
}

class BranchRemover {
 public:
  explicit BranchRemover(Graph& graph) : blocks_(graph.blocks), ways_in_(graph.blocks.size()) {
    // What follows an unconditional branch is a block that nothing reaches.
    std::vector<BlockId> pending{0};
    ways_in_[0] = 1;
    while (!pending.empty()) {
      const BlockId id = pending.back();
      pending.pop_back();
      for (const BlockId next : blocks_[id].successors) {
        if (is_block(next) && ways_in_[next]++ == 0) pending.push_back(next);
      }
    }
  }

  void run() {
    for (BlockId id = 0; id < blocks_.size(); ++id) {
      while (ways_in_[id] != 0 && try_remove(blocks_[id])) take_in_successor(blocks_[id]);
    }
  }

 private:
  // Where a way out of the block leads, past the block that it starts with if that could be run either way.
  [[nodiscard]] BlockId end_of_arm(const BasicBlock& block, size_t edge) const {
    const BlockId id = block.successors[edge];
    if (!is_block(id) || ways_in_[id] != 1) return id;
    const BasicBlock& arm = blocks_[id];
    const bool suits = arm.ending == Ending::Jump && arm.nodes.size() <= kLongestArm &&
                       std::ranges::all_of(arm.nodes, [&](const Node& node) {
                         return is_quick(node) && !node.defines(block.condition.index);
                       });
    return suits ? arm.successors[0] : id;
  }

  // Integers may go on to be addresses, which are better off as scalars on each way.
  [[nodiscard]] bool has_reals(BlockId id) const {
    return std::ranges::any_of(blocks_[id].nodes,
                               [](const Node& node) { return ptx::is_float(node.instruction->type()); });
  }

  bool try_remove(BasicBlock& block) {
    if (block.ending != Ending::Branch) return false;
    const BlockId join = end_of_arm(block, 0);
    if (!is_block(join) || join != end_of_arm(block, 1)) return false;
    const BlockId taken = block.successors[0];
    const BlockId other = block.successors[1];
    if (std::ranges::none_of(block.successors, [&](BlockId id) { return id != join && has_reals(id); }))
      return false;

    ptx::Value guard = block.condition;
    if (taken != join) take_in_arm(block, taken, guard, blocks_[other].live_in);
    guard.negated = !guard.negated;
    if (other != join) take_in_arm(block, other, guard, blocks_[join].live_in);
    block.ending = Ending::Jump;
    block.successors = {join};
    --ways_in_[join];
    return true;
  }

  void take_in_arm(BasicBlock& block, BlockId arm, const ptx::Value& guard, const IdSet& needed_by_others) {
    for (Node node : std::exchange(blocks_[arm].nodes, {})) {
      node.for_each_definition([&](RegisterId reg) {
        if (needed_by_others.contains(reg)) node.guard = guard;
      });
      block.nodes.push_back(node);
    }
    ways_in_[arm] = 0;
  }

  void take_in_successor(BasicBlock& block) {
    constexpr size_t kLongestBlock = 256;
    const BlockId id = block.successors[0];
    BasicBlock& next = blocks_[id];
    if (ways_in_[id] != 1 || block.nodes.size() + next.nodes.size() > kLongestBlock) return;
    ways_in_[id] = 0;
    next.nodes.insert(next.nodes.begin(), block.nodes.begin(), block.nodes.end());
    next.live_in = block.live_in;
    block = std::exchange(next, {});
  }

  std::vector<BasicBlock>& blocks_;
  std::vector<unsigned> ways_in_;
};

}  // namespace

void remove_short_branches(Graph& graph, size_t registers) {
  find_live_registers(graph, registers);
  BranchRemover(graph).run();
  for (BasicBlock& block : graph.blocks) block.forget_analyses();
}

}  // namespace heddle::jit
