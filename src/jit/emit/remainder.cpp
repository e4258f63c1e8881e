#include "jit/emit/remainder.h"

#include "jit/emit/lane_turn.h"

namespace heddle::jit {
namespace {

constexpr unsigned kMostTurns = 3;
// With more, the turns that are wasted cost more than a wrong guess at a branch.
constexpr size_t kMostNodes = 24;

// The loop must end with a test of the counter's new value.
bool find_counter(const Plan& plan, const Loop& loop, Remainder& remainder) {
  const BasicBlock& block = plan.graph.blocks[remainder.header];
  const ptx::Instruction& test = *block.nodes.back().instruction;
  if (block.nodes.back().guard || test.opcode != ptx::Opcode::Setp || test.values.size() != 3 ||
      test.values[0].index != block.condition.index)
    return false;
  const bool leaves_if_true = (block.successors[1] == loop.latch) != block.condition.negated;
  const ptx::Value& counter = test.values[1];
  const ptx::Value& end = test.values[2];
  if (!test.has(leaves_if_true ? ptx::Modifier::Eq : ptx::Modifier::Ne) || !ptx::is_integer(counter.type) ||
      counter.kind != ptx::ValueKind::Register || counter.bits != 0 ||
      end.kind != ptx::ValueKind::Immediate || end.bits != 0)
    return false;
  const std::optional<Stepping> stepping = Steps(plan.subject, plan.graph, loop).of(counter, loop.header, 0);
  remainder.counter = counter.index;
  remainder.counts_up = stepping && stepping->step == 1;
  return stepping && (stepping->step == 1 || stepping->step == -1);
}

}  // namespace

std::optional<Remainder> find_remainder(const Plan& plan, const ListRegion& region, BlockId branch) {
  const std::vector<BasicBlock>& blocks = plan.graph.blocks;
  for (const size_t edge : {0, 1}) {
    Remainder found{.skipping_edge = edge, .meeting = blocks[branch].successors[edge]};
    const auto follow_jumps = [&](BlockId id, std::vector<BlockId>& passed) {
      for (;
           id != found.meeting && region.blocks.contains(id) && blocks[id].ending == BasicBlock::Ending::Jump;
           id = blocks[id].successors[0])
        passed.push_back(id);
      return id;
    };
    found.header = follow_jumps(blocks[branch].successors[1 - edge], found.before);
    if (!region.is_loop(found.header)) continue;
    const ListLoop& loop = region.loops.at(found.header);
    const BasicBlock& body = blocks[loop.header];
    found.most_turns = loop.most_turns;
    if (loop.most_turns == 0 || loop.most_turns > kMostTurns || body.nodes.size() > kMostNodes ||
        body.ending != BasicBlock::Ending::Branch || std::ranges::count(body.successors, loop.latch) != 1 ||
        std::ranges::any_of(body.nodes, changes_memory) || !find_counter(plan, loop, found))
      continue;
    const BlockId after = body.successors[body.successors[0] == loop.latch ? 1 : 0];
    const auto is_predicate = [&](RegisterId reg) {
      return plan.subject.register_bits(reg) == 1 && region.written.contains(reg);
    };
    if (follow_jumps(after, found.after) == found.meeting && !loop.contains(found.meeting) &&
        std::ranges::none_of(blocks[found.meeting].live_in, is_predicate))
      return found;
  }
  return std::nullopt;
}

}  // namespace heddle::jit
