#include "profile/model/machine/schedule.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace heddle::profile::model {
namespace {

// How far ahead in the PTX's order an instruction can be taken from.
constexpr size_t kReach = 256;
// The stack pointer, and two that the card keeps.
constexpr unsigned kReservedRegisters = 3;
// Lifetimes are estimates, so there is always this much room beyond what the PTX's own order needs.
constexpr int kLeastRoom = 4;

void balance_pipes(Graph& graph) {
  unsigned alu = 0;
  unsigned multiplier = 0;
  for (const Node& node : graph.nodes) {
    const Operation& operation = node.part.operation;
    if (operation.pipe == Pipe::Alu && !node.part.can_multiply) alu += operation.interval;
    if (operation.pipe == Pipe::Multiply) multiplier += operation.interval;
    if (operation.pipe == Pipe::Fp32) multiplier += operation.interval / 2;
  }
  for (Node& node : graph.nodes) {
    if (!node.part.can_multiply) continue;
    if (multiplier < alu) node.part.operation.pipe = Pipe::Multiply;
    (multiplier < alu ? multiplier : alu) += node.part.operation.interval;
  }
}

// The registers in use, as nodes are issued.
class Pressure {
 public:
  explicit Pressure(const Graph& graph) : nodes_(graph.nodes), readers_(nodes_.size()) {
    for (const Node& node : nodes_) {
      if (node.input) words_ += static_cast<int>(node.words);
      for (const Edge& edge : node.edges) readers_[edge.from] += edge.kind == Edge::Kind::Order ? 0 : 1;
    }
  }

  [[nodiscard]] int words() const { return words_; }

  [[nodiscard]] int growth(uint32_t id) const {
    int words = static_cast<int>(nodes_[id].words);
    for (const Edge& edge : nodes_[id].edges) {
      if (edge.kind != Edge::Kind::Order && readers_[edge.from] == 1 && !nodes_[edge.from].is_kept)
        words -= static_cast<int>(nodes_[edge.from].words);
    }
    return words;
  }

  void issue(uint32_t id) {
    words_ += growth(id);
    for (const Edge& edge : nodes_[id].edges) readers_[edge.from] -= edge.kind == Edge::Kind::Order ? 0 : 1;
  }

 private:
  const std::vector<Node>& nodes_;
  std::vector<uint32_t> readers_;
  int words_ = 0;
};

class ListScheduler {
 public:
  ListScheduler(const Graph& graph, const device::Timing& timing)
      : graph_(graph), timing_(timing), pressure_(graph), states_(graph.nodes.size()) {
    for (uint32_t id = graph.nodes.size(); id-- > 0;) {
      for (const Edge& edge : graph.nodes[id].edges) {
        State& source = states_[edge.from];
        source.height = std::max(source.height, states_[id].height + expected_latency(edge));
        source.followers.push_back({id, edge.kind});
        if (!graph.nodes[edge.from].input) ++states_[id].waiting;
      }
      // What the span leaves in flight is started early too.
      for (const Edge& edge : graph.nodes[id].edges) lift_if_kept(edge.from);
      lift_if_kept(id);
    }
  }

  std::vector<uint32_t> run(int room) && {
    std::vector<uint32_t> window;
    for (uint32_t id = 0; id < graph_.nodes.size(); ++id) {
      const Node& node = graph_.nodes[id];
      if (node.input) continue;
      while (!window.empty() && (node.part.is_branch || window.size() >= kReach)) take_best(window, room);
      window.push_back(id);
      if (node.part.is_branch) take_best(window, room);
    }
    while (!window.empty()) take_best(window, room);
    return std::move(order_);
  }

 private:
  struct State {
    unsigned height = 0;  // the longest path from it to the end
    unsigned waiting = 0;
    unsigned ready = 0;
    std::vector<Edge> followers;
  };

  void lift_if_kept(uint32_t id) {
    if (graph_.nodes[id].is_kept) states_[id].height = std::max(states_[id].height, expected_latency({id}));
  }

  [[nodiscard]] unsigned expected_latency(const Edge& edge) const {
    const Part& source = graph_.nodes[edge.from].part;
    if (!source.is_awaited || edge.kind == Edge::Kind::Order) return fixed_latency(graph_, edge, timing_);
    return source.reason == Stall::LongScoreboard ? std::lround(timing_.l2.latency)
                                                  : source.operation.latency;
  }

  [[nodiscard]] unsigned start_of(uint32_t id) const {
    return std::max(
        {now_, states_[id].ready, free_[static_cast<size_t>(graph_.nodes[id].part.operation.pipe)]});
  }

  // The first in the window can always go, and does when the registers are full.
  void take_best(std::vector<uint32_t>& window, int room) {
    auto best = window.begin();
    const auto rank = [&](uint32_t id) { return std::tuple(start_of(id), ~states_[id].height); };
    for (auto each = best + 1; each != window.end(); ++each) {
      if (states_[*each].waiting > 0 || rank(*each) >= rank(*best)) continue;
      const int growth = pressure_.growth(*each);
      if (growth <= 0 || pressure_.words() + growth <= room) best = each;
    }
    issue(*best);
    window.erase(best);
  }

  void issue(uint32_t id) {
    const Operation& operation = graph_.nodes[id].part.operation;
    const unsigned start = start_of(id);
    now_ = start + operation.stall;
    if (operation.pipe != Pipe::None && operation.pipe != Pipe::Fp32)
      free_[static_cast<size_t>(operation.pipe)] = start + operation.interval / kTicksPerCycle;
    for (const auto& [follower, kind] : states_[id].followers) {
      --states_[follower].waiting;
      states_[follower].ready = std::max(states_[follower].ready, start + expected_latency({id, kind}));
    }
    pressure_.issue(id);
    order_.push_back(id);
  }

  const Graph& graph_;
  const device::Timing& timing_;
  Pressure pressure_;
  std::vector<State> states_;
  std::array<unsigned, kPipes> free_{};
  unsigned now_ = 0;
  std::vector<uint32_t> order_;
};

int peak_in_order(const Graph& graph) {
  Pressure pressure(graph);
  int peak = pressure.words();
  for (uint32_t id = 0; id < graph.nodes.size(); ++id) {
    if (!graph.nodes[id].input) pressure.issue(id);
    peak = std::max(peak, pressure.words());
  }
  return peak;
}

}  // namespace

std::vector<uint32_t> schedule(Graph& graph, unsigned registers, const device::Timing& timing) {
  balance_pipes(graph);
  const int room = static_cast<int>(registers) - static_cast<int>(kReservedRegisters + graph.idle_words);
  return ListScheduler(graph, timing).run(std::max(room, peak_in_order(graph) + kLeastRoom));
}

unsigned fixed_latency(const Graph& graph, const Edge& edge, const device::Timing& timing) {
  const Node& source = graph.nodes[edge.from];
  if (source.input) return 0;
  if (source.part.is_awaited || edge.kind == Edge::Kind::Order ||
      source.part.operation.action != Action::Compute)
    return 1;
  const unsigned latency = source.part.operation.latency;
  return edge.kind == Edge::Kind::Guard
             ? std::max<unsigned>(latency, std::lround(timing.branch.predicate_latency))
             : latency;
}

}  // namespace heddle::profile::model
