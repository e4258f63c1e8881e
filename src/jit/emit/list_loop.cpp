#include "jit/emit/list_loop.h"

#include <deque>
#include <ranges>

#include "jit/analysis/steps.h"
#include "jit/emit/lane_turn.h"

namespace heddle::jit {
namespace {

using llvm::Value;
using ptx::Opcode;

// A turn may have this many more nodes, for counting.
constexpr size_t kCountingNodes = 6;
constexpr int64_t kLongestStep = 256;

bool is_short_step(std::optional<int64_t> step) {
  return step && *step != 0 && *step >= -kLongestStep && *step <= kLongestStep;
}

// Such a load must leave the valid memory in the end, so the loop needs no fuel.
bool walks(const Plan& plan, BlockId id, const Steps& steps, size_t at) {
  const BasicBlock& block = plan.graph.blocks[id];
  const auto indexing = find_indexing(plan.subject, block, plan.general.of_block(id), at);
  if (!indexing) return is_short_step(steps.of(address_operand(*block.nodes[at].instruction), at));
  return steps.of(indexing->array, at) == 0 && is_short_step(steps.of(indexing->index, at));
}

// What is left over from an unrolled loop counts down from the low bits of a length. It has too few turns.
bool is_remainder(const Graph& graph, const BasicBlock& block) {
  constexpr uint64_t kMostLeftOver = 7;
  bool is_found = false;
  graph.for_each_node([&](const Node& node) {
    const std::vector<ptx::Value>& values = node.instruction->values;
    is_found |=
        node.instruction->opcode == Opcode::And && values[2].kind == ptx::ValueKind::Immediate &&
        values[2].bits <= kMostLeftOver && node.writes(values[0]) &&
        block.live_in.contains(values[0].index) &&
        std::ranges::any_of(block.nodes, [&](const Node& each) { return each.defines(values[0].index); });
  });
  return is_found;
}

// A result that what follows the loop reads.
struct Output {
  size_t at;
  uint32_t value;
};

std::map<RegisterId, Output> find_outputs(const Plan& plan, BlockId id) {
  const BasicBlock& block = plan.graph.blocks[id];
  const BlockId after = block.successors[way_out_of_list(plan, id)];
  const IdSet& needed = is_block(after) ? plan.graph.blocks[after].live_in : block.live_out;
  std::map<RegisterId, Output> outputs;
  for (size_t at = 0; at < block.nodes.size(); ++at) {
    const std::vector<ptx::Value>& values = block.nodes[at].instruction->values;
    for (uint32_t i = 0; i < values.size(); ++i) {
      if (block.nodes[at].writes(values[i]) && needed.contains(values[i].index))
        outputs[values[i].index] = {at, i};
    }
  }
  return outputs;
}

// The turns of one lane.
class Walk {
 public:
  explicit Walk(const LaneLoop& lanes)
      : lanes_(lanes),
        code_(lanes.registers.code),
        ir_(code_.ir),
        block_(lanes.registers.block),
        steps_(lanes.registers.plan.subject, block_),
        loop_(code_),
        first_turn_(lanes, [&lanes](const ptx::Value& source) { return lanes.input(source); }),
        turn_(lanes, std::bind_front(&Walk::input, this), std::bind_front(&Walk::follow_list, this)) {}

  // Leaves the builder after the last turn, from which it stores the outputs.
  Precomputed emit() {
    Registers& registers = lanes_.registers;
    const size_t end = block_.nodes.size();
    Precomputed results;
    for (size_t at = 0; at < end; ++at) {
      results[at];
      // Even if nothing needs it, since a load may fault.
      if (block_.nodes[at].instruction->opcode == Opcode::Ld) turn_.results_of(at);
    }
    std::vector<std::pair<device::ValueSlot, llvm::TrackingVH<Value>>> outputs;
    for (const auto& [at, value] : std::views::values(find_outputs(registers.plan, registers.id)))
      outputs.emplace_back(results[at][value] = registers.slot_for(at, value), turn_.results_of(at)[value]);
    Value* goes_on = registers.adjust(block_.condition, turn_.read(block_.condition, end));
    if (way_out_of_list(registers.plan, registers.id) == 0) goes_on = ir_.CreateNot(goes_on);
    Values next;
    while (next.size() < carried_.size()) next.push_back(carried_[next.size()]());
    loop_.repeat_while(goes_on, next);
    for (const auto& [slot, value] : outputs) code_.store(value, code_.at(slot, lanes_.lane));
    return results;
  }

 private:
  Value* input(const ptx::Value& source) {
    if (source.kind != ptx::ValueKind::Register) return lanes_.input(source);
    Value*& value = inputs_[source.index];
    if (value != nullptr) return value;
    value = loop_.beforehand([&] { return lanes_.input(source); });
    if (std::ranges::none_of(block_.nodes, [&](const Node& node) { return node.defines(source.index); }))
      return value;
    carried_.emplace_back([this, source] { return turn_.read(source, block_.nodes.size()); });
    return value = loop_.carry(value);
  }

  // Carries the list's place in the host's memory instead of its address. Only its first needs the whole
  // check. If that fails, the list starts outside its window.
  std::optional<Checked> follow_list(const AccessGroup& group) {
    const size_t at = group.members[0];
    const int64_t step = steps_.of(group.base, at).value_or(0);
    if (!is_short_step(step) || step % group.site.alignment != 0 || ptx::bits_of(group.base.type) != 64)
      return std::nullopt;
    const auto window = lanes_.loop.beforehand([&] { return prepare_window(code_, group.site); });
    if (!window) return std::nullopt;
    Value* outside = lanes_.loop.beforehand([&] {
      return ir_.CreatePtrAdd(
          window->host, step > 0 ? ir_.CreateShl(window->limit, window->aligned_bits) : ir_.getInt64(-1));
    });
    Value* host = loop_.carry(loop_.beforehand([&] {
      const Checked first = window->check(ir_, first_turn_.read(group.base, at));
      return ir_.CreateSelect(first.is_valid, first.host, outside);
    }));
    carried_.emplace_back([this, host, step] { return code_.at(host, step); });
    prefetch_for_next_warp(code_, host);
    return Checked{host, step > 0 ? ir_.CreateICmpSLT(host, outside) : ir_.CreateICmpSGT(host, outside)};
  }

  const LaneLoop& lanes_;
  Code& code_;
  Builder& ir_;
  const BasicBlock& block_;
  const Steps steps_;
  EmittedLoop loop_;
  Turn first_turn_;  // only for addresses, which need no load
  Turn turn_;
  std::map<RegisterId, Value*> inputs_;
  std::deque<std::function<Value*()>> carried_;  // each emits a value for the next turn, and may add more
};

}  // namespace

bool is_list_loop(const Plan& plan, BlockId id) {
  if (!suits_lane_by_lane(plan, id)) return false;
  const BasicBlock& block = plan.graph.blocks[id];
  if (!std::ranges::all_of(block.nodes, std::bind_front(suits_one_lane, std::cref(plan.subject))))
    return false;
  const Steps steps(plan.subject, block);
  size_t gathers = 0;
  bool has_list = false;
  for (size_t at = 0; at < block.nodes.size(); ++at) {
    if (!is_gather(plan, id, at)) continue;
    ++gathers;
    has_list |= walks(plan, id, steps, at);
  }
  // Lanes that take different numbers of turns can share nothing that they write.
  const auto is_each_lanes_own = [&](const auto& output) {
    return plan.shapes_in(Version::Converged).of_register(output.first).is_varying &&
           plan.subject.register_bits(output.first) != 1;
  };
  return has_list && gathers >= kFewestGathers &&
         block.nodes.size() <= gathers * kMostNodesForEachGather + kCountingNodes &&
         std::ranges::all_of(find_outputs(plan, id), is_each_lanes_own) && !is_remainder(plan.graph, block);
}

size_t way_out_of_list(const Plan& plan, BlockId id) {
  const BlockId taken = plan.graph.blocks[id].successors[0];
  const auto loop = std::ranges::find(plan.innermost_loops, id, &Loop::header);
  return taken == loop->latch ? 1 : 0;
}

LaneByLane walk_lists(Registers& registers) {
  LaneLoop lanes(registers, registers.block.nodes.size());
  Precomputed results = Walk(lanes).emit();
  lanes.finish();
  return {std::move(results), lanes.give_up};
}

}  // namespace heddle::jit
