#include "jit/emit/lane_by_lane.h"

#include "jit/emit/lane_turn.h"

namespace heddle::jit {
namespace {

// It pays only with this many gathers, and few other nodes.
constexpr size_t kFewestGathers = 2;
constexpr size_t kMostNodesForEachGather = 3;

// The nodes to run lane by lane, by position, each with those of its values that the others need.
using Slice = std::map<size_t, IdSet>;

std::optional<Slice> find_slice(const Registers& registers) {
  const BasicBlock& block = registers.block;
  const Subject& subject = registers.plan.subject;
  Slice slice;
  std::map<RegisterId, std::pair<size_t, uint32_t>> from_slice;  // which value of which node
  const auto share = [&](RegisterId reg) {
    if (const auto found = from_slice.find(reg); found != from_slice.end())
      slice[found->second.first].add(found->second.second);
  };
  size_t gathers = 0;
  bool are_all_simple = true;
  for (size_t at = 0; at < block.nodes.size(); ++at) {
    const Node& node = block.nodes[at];
    const std::vector<ptx::Value>& values = node.instruction->values;
    are_all_simple &= !node.guard && suits_one_lane(subject, node) && !changes_memory(node);
    const bool is_load = node.instruction->opcode == ptx::Opcode::Ld;
    bool belongs = is_load && registers.shapes(at).back().is_varying;
    node.for_each_use([&](RegisterId reg) { belongs |= from_slice.contains(reg); });
    for (size_t i = 0; i < values.size(); ++i) {
      if (node.writes(values[i]))
        belongs &= registers.shapes(at)[i].is_varying && values[i].type != ptx::Type::Pred;
    }
    if (!belongs || !are_all_simple) {
      node.for_each_use(share);
      node.for_each_definition([&](RegisterId reg) { from_slice.erase(reg); });
      continue;
    }
    slice[at];
    gathers += is_gather(registers.plan, registers.id, at) ? 1 : 0;
    for (uint32_t i = 0; i < values.size(); ++i) {
      if (node.writes(values[i])) from_slice[values[i].index] = {at, i};
    }
  }
  std::ranges::for_each(block.live_out, share);
  return gathers >= kFewestGathers && slice.size() <= gathers * kMostNodesForEachGather ? std::optional(slice)
                                                                                        : std::nullopt;
}

}  // namespace

bool suits_lane_by_lane(const Plan& plan, BlockId id) {
  return plan.graph.blocks[id].diverges && !plan.subject.is_instrumented &&
         std::ranges::any_of(plan.innermost_loops, [&](const Loop& loop) {
           return loop.header == id && std::ranges::count(plan.graph.blocks[id].successors, loop.latch) != 0;
         });
}

std::optional<LaneByLane> load_lane_by_lane(Registers& registers) {
  const std::optional<Slice> slice = find_slice(registers);
  if (!slice) return std::nullopt;
  Code& code = registers.code;
  LaneLoop lanes(registers, {{registers.id}}, slice->rbegin()->first + 1);
  LaneByLane emitted{{}, lanes.give_up};
  Turn turn(lanes, registers.id, lanes.give_up,
            [&](const ptx::Value& source) { return lanes.input(source); });
  for (const auto& [at, shared] : *slice) {
    const Values results = turn.results_of(at);  // even if nothing needs them, since a load may fault
    auto& slots = emitted.results[at];
    for (const uint32_t value : shared)
      code.store(results[value], code.at(slots[value] = registers.slot_for(at, value), lanes.lane));
  }
  lanes.finish();
  return emitted;
}

}  // namespace heddle::jit
