#include "jit/analysis/quotients.h"

#include <cmath>

#include "jit/analysis/rewrite.h"
#include "ptx/special_register.h"

namespace heddle::jit {
namespace {

using ptx::Opcode;
using ptx::SpecialRegister;
using ptx::ValueKind;

// A slope is about how much an integer grows from one lane to the next, or NaN if that is not known.
constexpr double kUnknown = NAN;
// With this, half of all warps have one value.
constexpr double kSteepestFlat = 1.0 / 64;
// What a divisor is taken to be, if it is not a constant.
constexpr double kUsualDivisor = 1024;

class Slopes {
 public:
  explicit Slopes(const Subject& subject) : subject_(subject), slopes_(subject.registers.size(), kUnknown) {}

  // Takes the nodes in order. Gives the step that the node's result is likely to have exactly, if only a
  // guess could show that.
  std::optional<int32_t> visit(const Node& node) {
    const ptx::Instruction& instruction = *node.instruction;
    double slope = node.guard || node.operation ? kUnknown : of_result(instruction);
    std::optional<int32_t> step;
    if (instruction.opcode == Opcode::Rem && slope == 1) step = 1;
    if (slope != 0 && std::abs(slope) <= kSteepestFlat && may_end_division(instruction)) slope = *(step = 0);
    node.for_each_definition([&](RegisterId reg) { slopes_[reg] = slope; });
    const bool fills_register =
        step && node.writes(instruction.values[0]) &&
        ptx::bits_of(instruction.values[0].type) == subject_.register_bits(instruction.values[0].index);
    return fills_register ? step : std::nullopt;
  }

 private:
  // Division by a constant ends in a shift, or if it is signed, by adding the sign bit.
  static bool may_end_division(const ptx::Instruction& instruction) {
    if (instruction.opcode == Opcode::Shr)
      return instruction.values[2].bits + 1 < ptx::bits_of(instruction.type());
    return instruction.opcode == Opcode::Div || instruction.opcode == Opcode::Add;
  }

  [[nodiscard]] double of(const ptx::Value& value) const {
    if (value.kind == ValueKind::Register) return slopes_[value.index];
    if (value.kind != ValueKind::Special) return 0;
    const auto name = static_cast<SpecialRegister>(value.index);
    return name == SpecialRegister::LaneId || (name == SpecialRegister::Tid && value.bits == 0) ? 1 : 0;
  }

  static double constant(const ptx::Value& value, double otherwise) {
    if (value.kind != ValueKind::Immediate) return otherwise;
    const bool is_word = ptx::bits_of(value.type) == 32;
    if (!ptx::is_signed(value.type))
      return static_cast<double>(is_word ? value.bits & UINT32_MAX : value.bits);
    return static_cast<double>(is_word ? static_cast<int32_t>(value.bits) : static_cast<int64_t>(value.bits));
  }

  [[nodiscard]] double of_product(const ptx::Instruction& instruction) const {
    const std::vector<ptx::Value>& v = instruction.values;
    if (of(v[1]) == 0 && of(v[2]) == 0) return 0;
    const double scale = instruction.has(ptx::Modifier::Hi) ? std::exp2(ptx::bits_of(instruction.type())) : 1;
    return of(v[1]) * constant(v[2], kUnknown) / scale;
  }

  [[nodiscard]] double of_result(const ptx::Instruction& instruction) const {
    const std::vector<ptx::Value>& v = instruction.values;
    if (std::ranges::all_of(v,
                            [&](const ptx::Value& value) { return value.is_destination || of(value) == 0; }))
      return 0;
    if (!ptx::is_integer(instruction.type()) || v.size() != instruction.operands.size()) return kUnknown;
    const auto divisor = [&] { return of(v[2]) == 0 ? constant(v[2], kUsualDivisor) : kUnknown; };
    switch (instruction.opcode) {
      case Opcode::Mov:
      case Opcode::Cvt: return of(v[1]);
      case Opcode::Not:
      case Opcode::Neg: return -of(v[1]);
      case Opcode::Add: return of(v[1]) + of(v[2]);
      case Opcode::Sub: return of(v[1]) - of(v[2]);
      case Opcode::Mul: return of_product(instruction);
      case Opcode::Mad: return of_product(instruction) + of(v[3]);
      case Opcode::Shl: return of(v[1]) * std::exp2(constant(v[2], kUnknown));
      case Opcode::Shr: return of(v[1]) / std::exp2(constant(v[2], kUnknown));
      case Opcode::Div: return of(v[1]) / divisor();
      case Opcode::Rem: return divisor() * kSteepestFlat >= 1 ? of(v[1]) : kUnknown;
      default: return kUnknown;
    }
  }

  const Subject& subject_;
  std::vector<double> slopes_;  // by register
};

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
