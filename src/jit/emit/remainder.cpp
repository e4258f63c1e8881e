#include "jit/emit/remainder.h"

namespace heddle::jit {
namespace {

constexpr unsigned kMostTurns = 3;

// The loop must end with a test of the counter's new value.
bool find_counter(const Plan& plan, Remainder& remainder) {
  const BasicBlock& block = plan.graph.blocks[remainder.header];
  const ptx::Instruction& test = *block.nodes.back().instruction;
  if (test.opcode != ptx::Opcode::Setp || test.values.size() != 3 ||
      test.values[0].index != block.condition.index)
    return false;
  const bool leaves_if_true = (way_out_of_list(plan.graph, remainder.header) == 0) != block.condition.negated;
  const ptx::Value& counter = test.values[1];
  const ptx::Value& end = test.values[2];
  if (!test.has(leaves_if_true ? ptx::Modifier::Eq : ptx::Modifier::Ne) || !ptx::is_integer(counter.type) ||
      counter.kind != ptx::ValueKind::Register || counter.bits != 0 ||
      end.kind != ptx::ValueKind::Immediate || end.bits != 0)
    return false;
  const int64_t step = Steps(plan.subject, block).of(counter, 0).value_or(0);
  remainder.counter = counter.index;
  remainder.counts_up = step == 1;
  return step == 1 || step == -1;
}

}  // namespace

std::optional<Remainder> find_remainder(const Plan& plan, const ListRegion& region, BlockId branch) {
  const std::vector<BasicBlock>& blocks = plan.graph.blocks;
  for (const size_t edge : {0, 1}) {
    Remainder found{.branch = branch, .skipping_edge = edge, .meeting = blocks[branch].successors[edge]};
    const auto follow_jumps = [&](BlockId id, std::vector<BlockId>& passed) {
      for (;
           id != found.meeting && region.blocks.contains(id) && blocks[id].ending == BasicBlock::Ending::Jump;
           id = blocks[id].successors[0])
        passed.push_back(id);
      return id;
    };
    found.header = follow_jumps(blocks[branch].successors[1 - edge], found.before);
    found.most_turns = region.is_loop(found.header) ? region.loops.at(found.header) : 0;
    if (found.most_turns == 0 || found.most_turns > kMostTurns || !find_counter(plan, found)) continue;
    const BlockId after = blocks[found.header].successors[way_out_of_list(plan.graph, found.header)];
    const auto is_predicate = [&](RegisterId reg) {
      return plan.subject.register_bits(reg) == 1 && region.written.contains(reg);
    };
    if (follow_jumps(after, found.after) == found.meeting &&
        std::ranges::none_of(blocks[found.meeting].live_in, is_predicate))
      return found;
  }
  return std::nullopt;
}

}  // namespace heddle::jit
