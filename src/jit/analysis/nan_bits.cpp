#include "jit/analysis/nan_bits.h"

#include <ranges>
#include <utility>

#include "jit/analysis/rewrite.h"
#include "jit/analysis/shapes.h"

namespace heddle::jit {
namespace {

using enum ptx::Opcode;
using ptx::Type;
using ptx::ValueKind;

bool is_arithmetic(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case Add:
    case Sub:
    case Mul:
    case Fma:
    case Div:
    case Rcp:
    case Sqrt:
    case Rsqrt:
    case Ex2:
    case Lg2:
    case Sin:
    case Cos:
    case Tanh:
    case Abs:
    case Neg: return true;
    case Min:
    case Max: return !instruction.has(ptx::Modifier::Xorsign);
    default: return false;
  }
}

bool treats_all_nans_alike(const ptx::Instruction& instruction, const ptx::Value& source) {
  if (!ptx::is_float(source.type)) return false;
  if (instruction.opcode == Cvt)
    return ptx::is_integer(instruction.type()) || instruction.has(ptx::Modifier::Sat);
  return is_arithmetic(instruction) || instruction.opcode == Set || instruction.opcode == Setp;
}

// Whether its first value becomes one of the next two, unchanged.
bool is_copy(const ptx::Instruction& instruction) {
  return (instruction.opcode == Selp || (instruction.opcode == Mov && instruction.values.size() == 2)) &&
         instruction.values[0].kind == ValueKind::Register;
}

// The value that a source is copied to, unchanged but for its sign.
const ptx::Value* find_copy(const ptx::Instruction& instruction, const ptx::Value& source) {
  if (source.bits != 0) return nullptr;
  if (is_copy(instruction)) return instruction.values.data();
  if (!is_elementwise_move(instruction)) return nullptr;
  const ptx::Value* copy = &source - instruction.operands[0].count;
  return copy->kind == ValueKind::Register ? copy : nullptr;
}

// For a register that holds only the card's own NaN: how deep in loops that may arise. Else kForeign.
constexpr unsigned kForeign = UINT32_MAX;

unsigned depth_of_result(const Node& node, unsigned depth, const std::vector<unsigned>& depths) {
  const ptx::Instruction& instruction = *node.instruction;
  if (is_arithmetic(instruction) && instruction.type() == Type::F32 && !node.operation) return depth;
  if (!is_copy(instruction) || ptx::bits_of(instruction.type()) != 32) return kForeign;
  unsigned deepest = 0;
  for (const ptx::Value& source :
       std::span(instruction.values).subspan(1, instruction.opcode == Selp ? 2 : 1)) {
    const bool is_number = source.kind == ValueKind::Immediate && (source.bits & 0x7fffffff) <= 0x7f800000;
    const bool is_register = source.kind == ValueKind::Register && source.bits == 0;
    if (!is_number) deepest = std::max(deepest, is_register ? depths[source.index] : kForeign);
  }
  return deepest;
}

std::vector<unsigned> find_result_depths(const Graph& graph, const std::vector<unsigned>& block_depths,
                                         size_t registers) {
  std::vector<unsigned> depths(registers);
  for (bool again = true; std::exchange(again, false);) {
    for (BlockId id = 0; id < graph.blocks.size(); ++id) {
      for (const Node& node : graph.blocks[id].nodes) {
        node.for_each_definition([&](RegisterId reg) {
          const unsigned depth = std::max(depths[reg], depth_of_result(node, block_depths[id], depths));
          again |= std::exchange(depths[reg], depth) != depth;
        });
      }
    }
  }
  return depths;
}

ptx::Instruction make_settling(RegisterId to, RegisterId from) {
  static const auto* const mnemonic = new ptx::Mnemonic{.text = "add.f32", .types = {Type::F32}};
  ptx::Instruction sum{.opcode = Add, .mnemonic = mnemonic};
  set_operands(sum, {written({.kind = ValueKind::Register, .type = Type::F32, .index = to}),
                     {.kind = ValueKind::Register, .type = Type::F32, .index = from},
                     {.kind = ValueKind::Immediate, .type = Type::F32, .bits = 0x80000000}});
  return sum;
}

}  // namespace

std::vector<bool> find_where_nan_bits_matter(const Subject& subject, const Graph& graph) {
  std::vector<bool> matter(subject.registers.size());
  // Backwards, so that a move has mostly been decided by the time its source is.
  for (bool again = true; std::exchange(again, false);) {
    for (const BasicBlock& block : std::views::reverse(graph.blocks)) {
      for (const Node& node : std::views::reverse(block.nodes)) {
        const ptx::Instruction& instruction = *node.instruction;
        for (const ptx::Value& value : instruction.values) {
          if (value.kind != ValueKind::Register || value.is_destination || matter[value.index]) continue;
          const ptx::Value* copy = find_copy(instruction, value);
          const bool is_hidden =
              copy != nullptr ? !matter[copy->index] : treats_all_nans_alike(instruction, value);
          if (!is_hidden) again = matter[value.index] = true;
        }
      }
    }
  }
  return matter;
}

void settle_nans_after_loops(Subject& subject, Graph& graph) {
  const std::vector<unsigned> block_depths = find_loop_depths(graph);
  const std::vector<unsigned> depths = find_result_depths(graph, block_depths, subject.registers.size());
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    std::vector<Node> nodes;
    for (Node node : graph.blocks[id].nodes) {
      const ptx::Instruction& original = *node.instruction;
      const bool stays_native = is_copy(original) && depths[original.values[0].index] != kForeign;
      for (size_t i = 0; i < original.values.size() && !stays_native; ++i) {
        const ptx::Value& value = original.values[i];
        if (value.kind != ValueKind::Register || !node.reads(value) || depths[value.index] == kForeign ||
            depths[value.index] <= block_depths[id] || treats_all_nans_alike(original, value)) {
          continue;
        }
        ptx::Instruction changed = *node.instruction;
        changed.values[i].index = subject.add_register(Type::F32);
        nodes.push_back({graph.adopt(make_settling(changed.values[i].index, value.index)), node.index});
        node.instruction = graph.adopt(std::move(changed));
      }
      nodes.push_back(node);
    }
    graph.blocks[id].nodes = std::move(nodes);
  }
}

}  // namespace heddle::jit
