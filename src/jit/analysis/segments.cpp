#include "jit/analysis/segments.h"

#include "jit/analysis/subject.h"

namespace heddle::jit {
namespace {

// Lengths count an instruction more if it becomes several of LLVM's basic blocks.
constexpr size_t kAccessLength = 4;
constexpr size_t kBranchLength = 6;
constexpr size_t kLongestFunction = 1600;
constexpr size_t kLongestSegment = 500;

size_t length_of(const ptx::Instruction& instruction) { return is_access(instruction) ? kAccessLength : 1; }

}  // namespace

bool is_long(const ptx::Function& function) {
  size_t length = 0;
  for (const ptx::Instruction& instruction : function.body)
    length += instruction.opcode == ptx::Opcode::Bra ? kBranchLength : length_of(instruction);
  return length > kLongestFunction;
}

void cut_long_blocks(Graph& graph) {
  for (BlockId id = graph.blocks.size(); id-- > 0;) {
    const std::vector<Node> nodes = std::exchange(graph.blocks[id].nodes, {});
    BlockId current = id;
    size_t length = 0;
    for (const Node& node : nodes) {
      if (length >= kLongestSegment) {
        const BlockId next = graph.blocks.size();
        BasicBlock part{.nodes = std::exchange(graph.blocks[current].nodes, {}),
                        .successors = {next},
                        .last_instruction = node.index};
        graph.blocks.push_back(std::exchange(graph.blocks[current], std::move(part)));
        current = next;
        length = 0;
      }
      graph.blocks[current].nodes.push_back(node);
      length += length_of(*node.instruction);
    }
  }
}

Segments::Segments(const ptx::Function& function, const Graph& graph) {
  if (!is_long(function)) return;
  size_t length = 0;
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    if (length >= kLongestSegment) {
      starts_.push_back(id);
      length = 0;
    }
    length += kBranchLength;
    for (const Node& node : graph.blocks[id].nodes) length += length_of(*node.instruction);
  }
}

}  // namespace heddle::jit
