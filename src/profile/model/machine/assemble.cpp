#include "profile/model/machine/assemble.h"

#include <algorithm>
#include <map>

#include "profile/model/machine/loops.h"
#include "profile/model/machine/schedule.h"

namespace heddle::profile::model {
namespace {

// Results that other spans await have slots of their own, which are shared beyond this many.
constexpr uint32_t kLastingSlots = 512;

struct Awaited {
  uint16_t slot = 0;
  Stall reason = Stall::ShortScoreboard;
};

class Assembler {
 public:
  Assembler(const Analysis& analysis, unsigned registers, const device::Timing& timing)
      : analysis_(analysis), registers_(registers), timing_(timing) {}

  Code run() && {
    build_graphs();
    assign_lasting_slots();
    const uint32_t first_free = code_.slots;
    for (uint32_t id = 0; id < graphs_.size(); ++id) emit(id, first_free);
    return std::move(code_);
  }

 private:
  void build_graphs() {
    const std::vector<Span>& spans = analysis_.outline.spans;
    const Lifetimes lifetimes(analysis_);
    for (uint32_t id = 0; id < spans.size(); ++id) {
      uint32_t next = id + 1;
      while (next < spans.size() && spans[next].is_empty) ++next;
      code_.segments.push_back(
          {.accesses = analysis_.sites.accesses[id], .next = next, .rolled = id, .unrolled = id});
      graphs_.push_back(build_graph(analysis_, lifetimes, id, timing_));
    }
    for (uint32_t id = 0; id < spans.size(); ++id) {
      const std::optional<CountedLoop> loop = find_unrolled_loop(analysis_, spans[id]);
      if (!loop) continue;
      code_.segments[id].unrolled = code_.segments.size();
      code_.segments.push_back(code_.segments[id]);
      graphs_.push_back(build_graph(analysis_, lifetimes, id, timing_, &loop->overhead));
    }
  }

  void assign_lasting_slots() {
    uint32_t count = 0;
    std::vector<std::pair<uint32_t, uint32_t>> copies;
    for (Graph& graph : graphs_) {
      for (const auto& [reg, id] : graph.outputs) {
        Node& node = graph.nodes[id];
        if (node.input) copies.emplace_back(reg, *node.input);
        if (!node.part.is_awaited) continue;
        uint16_t& slot = node.part.operation.slot;
        if (slot == 0) slot = 1 + count++ % kLastingSlots;
        awaited_[reg].push_back({slot, node.part.reason});
      }
    }
    for (const auto& [to, from] : copies) {
      for (const Awaited& each : std::vector(awaited_[from])) {
        if (std::ranges::count(awaited_[to], each.slot, &Awaited::slot) == 0) awaited_[to].push_back(each);
      }
    }
    code_.slots = 1 + std::min(count, kLastingSlots);
  }

  // Warps issue in order, so only the first reader of a result waits, and its slot is then free.
  void emit(uint32_t id, uint32_t first_free) {
    Graph& graph = graphs_[id];
    code_.segments[id].first = code_.operations.size();
    std::vector<bool> is_read(graph.nodes.size());
    inherited_.clear();
    started_.clear();
    for (const Node& node : graph.nodes) {
      for (const Edge& edge : node.edges)
        is_read[edge.from] = is_read[edge.from] || edge.kind != Edge::Kind::Order;
      if (!node.input) continue;
      for (const Awaited& each : awaited_[*node.input]) inherited_[each.slot] = each.reason;
    }
    std::vector<bool> has_arrived(graph.nodes.size());
    std::vector<unsigned> times(graph.nodes.size());
    unsigned now = 0;
    for (const uint32_t index : schedule(graph, registers_, timing_)) {
      Node& node = graph.nodes[index];
      Operation& operation = node.part.operation;
      operation.first_wait = code_.waits.size();
      operation.reason = Stall::Wait;
      unsigned start = now;
      for (const Edge& edge : node.edges) {
        start = std::max(start, times[edge.from] + fixed_latency(graph, edge, timing_));
        if (edge.kind == Edge::Kind::Order || has_arrived[edge.from]) continue;
        has_arrived[edge.from] = true;
        await(graph.nodes[edge.from], operation);
      }
      await(operation.slot, operation, inherited_);  // the value of the loop's last turn, which it replaces
      if (node.part.is_awaited && operation.slot == 0 && is_read[index]) {
        for (operation.slot = first_free; started_.contains(operation.slot);) ++operation.slot;
        code_.slots = std::max<uint32_t>(code_.slots, operation.slot + 1);
      }
      if (operation.slot != 0) started_[operation.slot] = node.part.reason;
      if (start > now) code_.operations.back().stall += start - now;
      times[index] = start;
      now = start + operation.stall;
      code_.operations.push_back(operation);
      code_.origins.push_back(node.part.origin);
    }
    code_.segments[id].end = code_.operations.size();
  }

  void await(const Node& source, Operation& operation) {
    if (!source.input) return await(source.part.operation.slot, operation, started_);
    for (const Awaited& each : awaited_[*source.input]) await(each.slot, operation, inherited_);
  }

  void await(uint16_t slot, Operation& operation, std::map<uint16_t, Stall>& pending) {
    const auto entry = pending.find(slot);
    if (entry == pending.end()) return;
    operation.reason = std::max(operation.reason, entry->second);
    code_.waits.push_back(slot);
    ++operation.waits;
    pending.erase(entry);
  }

  const Analysis& analysis_;
  unsigned registers_;
  const device::Timing& timing_;
  Code code_;
  std::vector<Graph> graphs_;                         // of each segment
  std::map<uint32_t, std::vector<Awaited>> awaited_;  // by register
  // The slots that the segment has yet to wait for.
  std::map<uint16_t, Stall> inherited_, started_;
};

}  // namespace

Code assemble(const Analysis& analysis, unsigned registers, const device::Timing& timing) {
  return Assembler(analysis, registers, timing).run();
}

}  // namespace heddle::profile::model
