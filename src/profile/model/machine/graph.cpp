#include "profile/model/machine/graph.h"

#include <algorithm>
#include <map>

namespace heddle::profile::model {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Space;

using Producers = std::vector<uint32_t>;

// An earlier instruction that touches memory.
struct Touch {
  uint32_t node = 0;
  bool writes = true;
  Space space = Space::Generic;
  std::optional<Producers> base;  // with `variable`, what the offsets are from, if they are known
  uint32_t variable = 0;
  int64_t begin = 0;
  int64_t end = 0;
};

bool conflict(const Touch& a, const Touch& b) {
  if (!a.writes && !b.writes) return false;
  if (a.space != b.space) return a.space == Space::Generic || b.space == Space::Generic;
  return !a.base || a.base != b.base || a.variable != b.variable || (a.begin < b.end && b.begin < a.end);
}

bool is_read_only(const Instruction& instruction) {
  return instruction.has(Modifier::NonCoherent) || instruction.space() == Space::Const ||
         instruction.opcode == Opcode::Tex || instruction.opcode == Opcode::Tld4;
}

class GraphBuilder {
 public:
  GraphBuilder(const Analysis& analysis, const Lifetimes& lifetimes, uint32_t span,
               const device::Timing& timing)
      : analysis_(analysis),
        body_(analysis.function.body),
        lifetimes_(lifetimes),
        span_(analysis.outline.spans[span]),
        accesses_(analysis.sites.accesses[span]),
        timing_(timing) {}

  Graph build(const std::vector<uint32_t>* overhead) && {
    graph_.idle_words = lifetimes_.words_across(span_);
    if (overhead == nullptr) add_parts(expand_entry(analysis_, span_, timing_), {});
    const unsigned turns = overhead != nullptr ? kUnrolling : 1;
    for (turn_ = 0; turn_ < turns; ++turn_) {
      for (uint32_t index = span_.begin; index < span_.end; ++index)
        add(index, turn_ + 1 < turns && std::ranges::count(*overhead, index) > 0);
    }
    for (const auto& [reg, producers] : values_) {
      if (!lifetimes_.crosses_spans(reg)) continue;
      for (const uint32_t node : producers) {
        graph_.nodes[node].is_kept |= lifetimes_.outlasts(reg, span_);
        if (graph_.nodes[node].input != reg) graph_.outputs.push_back({reg, node});
      }
    }
    return std::move(graph_);
  }

 private:
  // A register that the span mentions is no longer idle.
  Producers& mention(uint32_t reg) {
    const auto [entry, is_new] = values_.try_emplace(reg);
    if (is_new && lifetimes_.is_across(reg, span_)) graph_.idle_words -= analysis_.registers.words(reg);
    return entry->second;
  }

  const Producers& read(uint32_t reg) {
    if (values_.contains(reg)) return values_[reg];
    graph_.nodes.push_back({.input = reg, .words = analysis_.registers.words(reg)});
    return mention(reg) = {static_cast<uint32_t>(graph_.nodes.size() - 1)};
  }

  void add_edges(std::vector<Edge>& edges, uint32_t reg, Edge::Kind kind) {
    for (const uint32_t node : read(reg)) {
      if (std::ranges::count(edges, node, &Edge::from) == 0) edges.push_back({node, kind});
    }
  }

  void add(uint32_t index, bool is_dropped) {
    const Instruction& instruction = body_[index];
    const uint32_t leader = analysis_.sites.places[index].leader;
    std::vector<Part> parts = is_dropped ? std::vector<Part>() : expand(analysis_, index, timing_);
    std::vector<Edge> edges = std::exchange(merged_stores_[index], {});
    for_each_source(instruction,
                    [&](const ptx::Value& value) { add_edges(edges, value.index, Edge::Kind::Data); });
    const std::optional<uint32_t> guard =
        instruction.guard ? instruction.guard->index : analysis_.outline.predicates[index];
    if (guard && !parts.empty()) add_edges(edges, *guard, Edge::Kind::Guard);

    Producers results;
    if (leader > index) {
      merged_stores_[leader].insert(merged_stores_[leader].end(), edges.begin(), edges.end());
    } else if (leader < index) {
      results = results_[leader];
    } else if (parts.empty()) {
      for (const Edge& edge : edges) results.push_back(edge.from);
    } else {
      std::optional<Touch> touch = touch_of(index, parts.back().operation.action);
      if (touch) order_after_conflicts(*touch, edges);
      results = results_[index] = add_parts(std::move(parts), edges);
      if (touch) remember(std::move(*touch), results);
    }
    define(instruction, results, guard.has_value(),
           leader <= index && !results.empty() && results_.contains(leader));
  }

  void define(const Instruction& instruction, const Producers& results, bool is_guarded, bool takes_room) {
    unsigned words = 0;
    for_each_result(instruction, [&](const ptx::Value& value) {
      words += instruction.opcode == Opcode::Ld && is_access(instruction)
                   ? (ptx::bits_of(value.type) + 31) / 32
                   : analysis_.registers.words(value.index);
      Producers& producers = mention(value.index);
      constexpr size_t kMostProducers = 8;
      if (!is_guarded || producers.size() >= kMostProducers) producers.clear();
      producers.insert(producers.end(), results.begin(), results.end());
    });
    // A half-precision fragment repeats its registers in PTX.
    if (instruction.opcode == Opcode::WmmaLoad && instruction.type() == ptx::Type::F16) words /= 2;
    for (size_t i = 0; takes_room && i < words; ++i) ++graph_.nodes[results[i % results.size()]].words;
  }

  // Returns those that the results depend on.
  Producers add_parts(std::vector<Part> parts, const std::vector<Edge>& sources) {
    Producers results;
    std::optional<uint32_t> chain;
    for (Part& part : parts) {
      const auto id = static_cast<uint32_t>(graph_.nodes.size());
      if (part.operation.action != Action::Wait) part.operation.argument += turn_ * accesses_;
      Node node{.part = part, .edges = sources};
      if (part.is_chained && chain) {
        const bool tests = part.is_branch && graph_.nodes[*chain].part.operation.pipe == Pipe::Alu;
        node.edges = {{*chain, tests ? Edge::Kind::Guard : Edge::Kind::Data}};
      }
      if (part.is_branch && part.is_chained && chain && node.edges[0].kind == Edge::Kind::Data &&
          part.operation.action == Action::Compute) {
        node.edges.clear();  // it reads no result, and is kept in its place
      }
      const bool has_result = part.operation.pipe != Pipe::None || part.operation.latency > 0;
      graph_.nodes.push_back(std::move(node));
      if (part.is_chained && (has_result || !chain)) {
        chain = id;
      } else if (has_result) {
        results.push_back(id);
      }
    }
    if (chain) results.push_back(*chain);
    return results;
  }

  std::optional<Touch> touch_of(uint32_t index, Action action) {
    const Instruction& instruction = body_[index];
    if (!is_access(instruction)) {
      const bool is_ordered = (action != Action::Compute && action != Action::Exchange) ||
                              instruction.opcode == Opcode::WgmmaFence ||
                              instruction.opcode == Opcode::MbarrierReset;
      return is_ordered ? std::optional(Touch{}) : std::nullopt;
    }
    if (is_read_only(instruction)) return std::nullopt;
    Touch touch{.writes = action != Action::Load || instruction.has(Modifier::Volatile),
                .space = instruction.space()};
    if (instruction.opcode == Opcode::Ld || instruction.opcode == Opcode::St) {
      const ptx::Value& address = instruction.operand(instruction.opcode == Opcode::Ld ? 1 : 0)[0];
      touch.base = is_register(address) ? read(address.index) : Producers();
      touch.variable = address.index;
      touch.begin = static_cast<int64_t>(address.bits);
      touch.end = touch.begin + analysis_.sites.places[index].bytes;
    }
    return touch;
  }

  // The scheduler moves nothing further than this many accesses.
  void order_after_conflicts(const Touch& touch, std::vector<Edge>& edges) const {
    constexpr size_t kReach = 256;
    for (size_t i = touches_.size() - std::min(touches_.size(), kReach); i < touches_.size(); ++i) {
      if (conflict(touches_[i], touch)) edges.push_back({touches_[i].node, Edge::Kind::Order});
    }
  }

  void remember(Touch touch, const Producers& nodes) {
    for (const uint32_t node : nodes) {
      touch.node = node;
      touches_.push_back(touch);
    }
  }

  const Analysis& analysis_;
  const std::vector<Instruction>& body_;
  const Lifetimes& lifetimes_;
  const Span& span_;
  uint32_t accesses_;
  const device::Timing& timing_;
  Graph graph_;
  unsigned turn_ = 0;
  std::map<uint32_t, Producers> values_;   // by register
  std::map<uint32_t, Producers> results_;  // by instruction
  std::map<uint32_t, std::vector<Edge>> merged_stores_;
  std::vector<Touch> touches_;
};

}  // namespace

Graph build_graph(const Analysis& analysis, const Lifetimes& lifetimes, uint32_t span,
                  const device::Timing& timing, const std::vector<uint32_t>* overhead) {
  return GraphBuilder(analysis, lifetimes, span, timing).build(overhead);
}

}  // namespace heddle::profile::model
