#include "jit/emit/list_region.h"

#include "jit/emit/lane_turn.h"

namespace heddle::jit {
namespace {

using ptx::Opcode;

// Beyond this, vectors win back on arithmetic what they lose on loads and idle lanes.
constexpr size_t kMostNodesForEachGather = 10;
constexpr size_t kMostNodesOutsideLoops = 40;
constexpr size_t kMostBlocks = 48;
constexpr uint64_t kMostLeftOver = 7;

// Such an access must leave the valid memory in the end, so the loop needs no fuel.
bool walks(const Plan& plan, const Steps& steps, BlockId id, size_t at) {
  if (!steps.is_in_every_turn(id)) return false;
  const BasicBlock& block = plan.graph.blocks[id];
  const auto indexing = find_indexing(plan.subject, block, plan.general.of_block(id), at);
  const auto step_of = [&](const ptx::Value& source) -> std::optional<int64_t> {
    const std::optional<Stepping> found = steps.of(source, id, at);
    return found && is_short(found->step) ? std::optional(found->step) : std::nullopt;
  };
  if (!indexing) return step_of(address_operand(*block.nodes[at].instruction)).value_or(0) != 0;
  return step_of(indexing->array) == 0 && step_of(indexing->index).value_or(0) != 0;
}

bool is_all_scalar(const Plan& plan, const BasicBlock& block) {
  return !block.may_yield() &&
         std::ranges::all_of(block.nodes, std::bind_front(suits_one_lane, std::cref(plan.subject)));
}

// Whether lanes may leave the loop one by one.
bool has_own_lengths(const Plan& plan, const Steps& steps, const Loop& loop) {
  return std::ranges::any_of(
      &plan.graph.blocks[loop.header], &plan.graph.blocks[loop.latch], [&](const BasicBlock& block) {
        return block.diverges &&
               !std::ranges::all_of(block.successors, [&](BlockId next) { return steps.goes_round(next); });
      });
}

bool is_list_loop(const Plan& plan, const Loop& loop) {
  if (loop.latch - loop.header > kMostBlocks) return false;
  const Steps steps(plan.subject, plan.graph, loop);
  size_t nodes = 0;
  size_t gathers = 0;
  bool has_list = false;
  for (BlockId id = loop.header; id < loop.latch; ++id) {
    const BasicBlock& block = plan.graph.blocks[id];
    if (!is_all_scalar(plan, block)) return false;
    nodes += block.nodes.size();
    for (size_t at = 0; at < block.nodes.size(); ++at) {
      if (!is_gather(plan, id, at)) continue;
      ++gathers;
      has_list |= walks(plan, steps, id, at);
    }
  }
  return has_list && nodes <= gathers * kMostNodesForEachGather && has_own_lengths(plan, steps, loop);
}

// A remainder counts from the low bits of a length, or from their negation. This gives the mask of those.
std::map<RegisterId, unsigned> find_low_bits(const Graph& graph) {
  std::map<RegisterId, unsigned> masks;
  graph.for_each_node([&](const Node& node) {
    const Opcode opcode = node.instruction->opcode;
    const std::vector<ptx::Value>& values = node.instruction->values;
    if (opcode == Opcode::And && values[2].kind == ptx::ValueKind::Immediate &&
        values[2].bits <= kMostLeftOver) {
      masks[values[0].index] = values[2].bits;
    } else if (opcode == Opcode::Neg && values[1].kind == ptx::ValueKind::Register &&
               masks.contains(values[1].index)) {
      masks[values[0].index] = masks[values[1].index];
    }
  });
  return masks;
}

class Finder {
 public:
  Finder(const Plan& plan, size_t segment) : plan_(plan), blocks_(plan.graph.blocks), segment_(segment) {
    for (const Loop& loop : plan.innermost_loops) {
      if (plan.segments.of(loop.header) == segment && is_list_loop(plan, loop)) lists_[loop.header] = {loop};
    }
    if (lists_.empty()) return;
    predecessors_ = find_predecessors(plan.graph);
    for (const auto& [reg, mask] : find_low_bits(plan.graph)) {
      for (auto& [header, loop] : lists_) {
        if (blocks_[header].live_in.contains(reg) && plan.graph.defines(loop, reg)) loop.most_turns = mask;
      }
    }
  }

  // Each starts as early as it can.
  [[nodiscard]] std::map<BlockId, ListRegion> find_all() const {
    std::map<BlockId, ListRegion> regions;
    BlockId first = 0;
    for (const auto& list : lists_) {
      const BlockId header = list.first;
      for (first = std::max(first, header - std::min<BlockId>(header, kMostBlocks)); first <= header;
           ++first) {
        std::optional<ListRegion> region = find_longest(first);
        if (!region) continue;
        const BlockId last = region->blocks.back();
        regions.emplace(std::exchange(first, last), std::move(*region));
      }
    }
    return regions;
  }

 private:
  // Follows the blocks in the order that a warp runs them. The region can end wherever its lanes have all met
  // again after a loop.
  [[nodiscard]] std::optional<ListRegion> find_longest(BlockId first) const {
    std::optional<ListRegion> longest;
    ListRegion region;
    size_t other_nodes = 0;
    for (IdSet pending = {{first}}; region.blocks.size() < kMostBlocks;) {
      const BlockId id = pending[0];
      pending.erase(pending.begin());
      if (!is_block(id) || plan_.segments.of(id) != segment_ || !add(region, id, other_nodes)) break;
      if (blocks_[id].ending != BasicBlock::Ending::Latch) {
        for (const BlockId next : blocks_[id].successors) pending.add(next);
      }
      if (pending.size() != 1 || !is_block(pending[0])) continue;
      // Vector code is better for what comes before the way to the first loop.
      if (region.loops.empty() && !lists_.contains(pending[0])) break;
      if (region.loops.size() == (longest ? longest->loops.size() : 0)) continue;
      if (pending[0] <= region.loops.rbegin()->second.latch) continue;
      region.exit = pending[0];
      if (complete(region)) longest = region;
    }
    return longest;
  }

  bool add(ListRegion& region, BlockId id, size_t& other_nodes) const {
    const BasicBlock& block = blocks_[id];
    region.blocks.add(id);
    region.changes_memory |= std::ranges::any_of(block.nodes, changes_memory);
    for (const Node& node : block.nodes)
      node.for_each_definition([&](RegisterId reg) { region.written.add(reg); });
    if (const auto list = lists_.find(id); list != lists_.end()) return region.loops.insert(*list).second;
    if (const auto next = lists_.upper_bound(id);
        next != lists_.begin() && std::prev(next)->second.contains(id)) {
      const Loop& loop = std::prev(next)->second;
      return region.is_loop(loop.header) &&
             std::ranges::all_of(predecessors_[id], [&](BlockId from) { return loop.contains(from); });
    }
    other_nodes += block.nodes.size();
    return other_nodes <= kMostNodesOutsideLoops && is_all_scalar(plan_, block) &&
           std::ranges::none_of(block.nodes, [](const Node& node) { return is_access(*node.instruction); });
  }

  // Finds the outputs, and whether the region will do.
  bool complete(ListRegion& region) const {
    region.outputs = {};
    std::ranges::set_intersection(region.written, blocks_[region.exit].live_in,
                                  std::back_inserter(region.outputs));
    const auto is_inside = [&](BlockId id) { return region.blocks.contains(id); };
    const auto has_no_other_way_in = [&](BlockId id) {
      return id == region.blocks[0] || std::ranges::all_of(predecessors_[id], is_inside);
    };
    const auto is_each_lanes_own = [&](RegisterId reg) {
      return plan_.general.of_register(reg).is_varying && plan_.subject.register_bits(reg) != 1;
    };
    const IdSet& waiting = blocks_[region.blocks[0]].waiting;
    // A remainder alone has too few turns.
    return std::ranges::any_of(region.loops, [](const auto& loop) { return loop.second.most_turns == 0; }) &&
           (waiting.empty() || waiting[0] > region.blocks.back()) &&
           std::ranges::all_of(region.blocks, has_no_other_way_in) &&
           std::ranges::all_of(region.outputs, is_each_lanes_own);
  }

  const Plan& plan_;
  const std::vector<BasicBlock>& blocks_;
  const size_t segment_;
  std::map<BlockId, ListLoop> lists_;  // by header
  std::vector<std::vector<BlockId>> predecessors_;
};

}  // namespace

std::map<BlockId, ListRegion> find_list_regions(const Plan& plan, size_t segment) {
  if (plan.tier == Tier::Draft || plan.subject.is_instrumented) return {};
  return Finder(plan, segment).find_all();
}

}  // namespace heddle::jit
