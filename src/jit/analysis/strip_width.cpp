#include "jit/analysis/strip_width.h"

#include "jit/analysis/segments.h"
#include "jit/backend.h"

namespace heddle::jit {
namespace {

// In instructions.
constexpr size_t kWholeWarpBudget = 400;
constexpr size_t kShortLoop = 150;

bool computes_real(const Node& node) {
  const ptx::Instruction& instruction = *node.instruction;
  return !node.operation && !is_access(instruction) && instruction.opcode != ptx::Opcode::Mov &&
         ptx::is_float(instruction.type());
}

// Whether much of the code is floating-point steps that each need the one before, as in the math library.
bool waits_on_arithmetic(const Graph& graph) {
  size_t nodes = 0;
  size_t chained = 0;
  const Node* last = nullptr;
  graph.for_each_node([&](const Node& node) {
    ++nodes;
    if (!computes_real(node)) return;
    bool follows = false;
    node.for_each_use([&](RegisterId reg) { follows |= last != nullptr && last->defines(reg); });
    chained += follows ? 1 : 0;
    last = &node;
  });
  return 5 * chained >= nodes;
}

// Two vectors side by side hide each other's latency. Other code has more to lose from spilling.
unsigned lanes_of_strip(const Subject& subject, const Graph& graph) {
  const bool pairs_pay = host_can_permute() && !subject.is_instrumented && !is_long(subject.function) &&
                         waits_on_arithmetic(graph);
  return (pairs_pay ? 2 : 1) * vector_lanes();
}

}  // namespace

unsigned vector_lanes() { return host_has_masks() ? 16 : 8; }

std::vector<unsigned> choose_strip_lanes(const Subject& subject, const Graph& graph, Tier tier) {
  if (tier == Tier::Draft) return std::vector(graph.blocks.size(), vector_lanes());
  std::vector<size_t> starts{0};
  for (const BasicBlock& block : graph.blocks) starts.push_back(starts.back() + block.nodes.size());
  std::vector<unsigned> lanes(graph.blocks.size(), starts.back() <= kWholeWarpBudget
                                                       ? device::kWarpSize
                                                       : lanes_of_strip(subject, graph));
  size_t spent = 0;
  for (BlockId latch = 0; latch < graph.blocks.size(); ++latch) {
    if (graph.blocks[latch].ending != BasicBlock::Ending::Latch) continue;
    const BlockId header = graph.blocks[latch].successors[0];
    const size_t size = starts[latch] - starts[header];
    if (size > kShortLoop || spent + size > kWholeWarpBudget) continue;
    spent += size;
    std::fill(lanes.begin() + header, lanes.begin() + latch, device::kWarpSize);
  }
  return lanes;
}

}  // namespace heddle::jit
