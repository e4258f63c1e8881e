// Sorts the strongly connected components of the graph topologically. A component with a cycle is a
// loop: its edges back to the block where it was entered go to a new latch, and what remains of it is
// sorted in the same way.
#include <numeric>

#include "jit/analysis/graph.h"

namespace heddle::jit {
namespace {

using Component = std::vector<BlockId>;  // the block where it was entered comes first

// Tarjan's algorithm, with its own stack since a path may be as long as the function.
class ComponentFinder {
 public:
  explicit ComponentFinder(const Graph& graph) : graph_(graph) {}

  // In reverse topological order. All of the region is reachable from its first block.
  std::vector<Component> find(const Component& region) {
    marks_.resize(graph_.blocks.size());
    for (const BlockId id : region) marks_[id] = {.state = Mark::Unvisited};
    std::vector<Component> components;
    enter(region[0]);
    while (!path_.empty()) {
      auto& [id, edge] = path_.back();
      const std::vector<BlockId>& successors = graph_.blocks[id].successors;
      if (edge < successors.size()) {
        follow(id, successors[edge++]);
        continue;
      }
      const Mark mark = marks_[id];
      path_.pop_back();
      if (!path_.empty()) lower(path_.back().first, mark.lowest);
      if (mark.lowest != mark.position) continue;
      const Component& component = components.emplace_back(stack_.begin() + mark.position, stack_.end());
      for (const BlockId member : component) marks_[member].state = Mark::Outside;
      stack_.resize(mark.position);
    }
    return components;
  }

 private:
  struct Mark {
    enum State : uint8_t { Outside, Unvisited, OnStack } state = Outside;
    uint32_t position = 0;  // on the stack
    uint32_t lowest = 0;
  };

  void enter(BlockId id) {
    const auto position = static_cast<uint32_t>(stack_.size());
    marks_[id] = {Mark::OnStack, position, position};
    stack_.push_back(id);
    path_.emplace_back(id, 0);
  }

  void follow(BlockId from, BlockId to) {
    if (!is_block(to)) return;
    if (marks_[to].state == Mark::OnStack) lower(from, marks_[to].position);
    if (marks_[to].state == Mark::Unvisited) enter(to);
  }

  void lower(BlockId id, uint32_t position) { marks_[id].lowest = std::min(marks_[id].lowest, position); }

  const Graph& graph_;
  std::vector<Mark> marks_;
  std::vector<BlockId> stack_;
  std::vector<std::pair<BlockId, size_t>> path_;
};

// Returns the new latch, or nothing if the component is no loop.
std::optional<BlockId> add_latch(Graph& graph, const Component& component) {
  const auto latch = static_cast<BlockId>(graph.blocks.size());
  std::optional<uint32_t> back_edge;
  for (const BlockId id : component) {
    for (BlockId& successor : graph.blocks[id].successors) {
      if (successor != component[0]) continue;
      successor = latch;
      back_edge = graph.blocks[id].last_instruction;
    }
  }
  if (!back_edge) return std::nullopt;
  graph.blocks.push_back(
      {.ending = BasicBlock::Ending::Latch, .successors = {component[0]}, .last_instruction = *back_edge});
  return latch;
}

}  // namespace

void renumber(Graph& graph, const std::vector<BlockId>& order) {
  std::vector<BlockId> new_ids(graph.blocks.size());
  std::vector<BasicBlock> sorted;
  for (const BlockId id : order) {
    new_ids[id] = sorted.size();
    sorted.push_back(std::move(graph.blocks[id]));
  }
  for (BasicBlock& block : sorted) {
    for (BlockId& successor : block.successors) {
      if (is_block(successor)) successor = new_ids[successor];
    }
  }
  graph.blocks = std::move(sorted);
}

void order_blocks(Graph& graph) {
  Component everything(graph.blocks.size());
  std::iota(everything.begin(), everything.end(), 0);
  ComponentFinder finder(graph);
  std::vector<Component> pending = finder.find(everything);
  std::vector<BlockId> order;
  while (!pending.empty()) {
    const Component component = std::move(pending.back());
    pending.pop_back();
    if (const std::optional<BlockId> latch = add_latch(graph, component)) {
      pending.push_back({*latch});
      std::ranges::move(finder.find(component), std::back_inserter(pending));
    } else {
      order.push_back(component[0]);
    }
  }
  renumber(graph, order);
}

}  // namespace heddle::jit
