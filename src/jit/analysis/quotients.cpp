#include "jit/analysis/quotients.h"

#include "jit/analysis/rewrite.h"
#include "jit/analysis/slopes.h"

namespace heddle::jit {
namespace {

// Sends the node's result to a new register, and gives the node that copies it from there.
Node divert(Subject& subject, Graph& graph, Node& node, int32_t step) {
  ptx::Instruction diverted = *node.instruction;
  const RegisterId result = diverted.values[0].index;
  const ptx::Type type = subject.registers[result];
  const RegisterId own = diverted.values[0].index = subject.add_register(type);
  node.instruction = graph.adopt(std::move(diverted));
  return {
      .instruction = graph.adopt(make_copy(result, own, type)), .index = node.index, .guessed_step = step};
}

}  // namespace

void guess_quotients(Subject& subject, Graph& graph) {
  if (subject.block.x % device::kWarpSize != 0 && subject.block.volume() != subject.block.x) return;
  Slopes slopes(subject);
  std::vector<BlockId> order;
  const auto old_blocks = static_cast<BlockId>(graph.blocks.size());
  for (BlockId id = 0; id < old_blocks; ++id) {
    order.push_back(id);
    for (Node node : std::exchange(graph.blocks[id].nodes, {})) {
      const std::optional<int32_t> step = slopes.visit(node);
      if (!step) {
        graph.blocks[order.back()].nodes.push_back(node);
        continue;
      }
      const Node copy = divert(subject, graph, node, *step);
      BasicBlock& first = graph.blocks[order.back()];
      std::vector<Node> nodes = std::exchange(first.nodes, {copy});
      nodes.push_back(node);
      order.push_back(graph.blocks.size());
      BasicBlock rest = std::exchange(
          first, {.nodes = std::move(nodes), .successors = {order.back()}, .last_instruction = node.index});
      graph.blocks.push_back(std::move(rest));
    }
  }
  renumber(graph, order);
}

}  // namespace heddle::jit
