#include "jit/analysis/slopes.h"

#include <cmath>

#include "ptx/special_register.h"

namespace heddle::jit {
namespace {

using ptx::Opcode;
using ptx::SpecialRegister;
using ptx::ValueKind;

constexpr double kUnknown = NAN;
// With this, half of all warps have one value.
constexpr double kSteepestFlat = 1.0 / 64;
// What a divisor is taken to be, if it is not a constant.
constexpr double kUsualDivisor = 1024;

// Division by a constant ends in a shift, or if it is signed, by adding the sign bit.
bool may_end_division(const ptx::Instruction& instruction) {
  if (instruction.opcode == Opcode::Shr)
    return instruction.values[2].bits + 1 < ptx::bits_of(instruction.type());
  return instruction.opcode == Opcode::Div || instruction.opcode == Opcode::Add;
}

double constant(const ptx::Value& value, double otherwise) {
  if (value.kind != ValueKind::Immediate) return otherwise;
  const bool is_word = ptx::bits_of(value.type) == 32;
  if (!ptx::is_signed(value.type)) return static_cast<double>(is_word ? value.bits & UINT32_MAX : value.bits);
  return static_cast<double>(is_word ? static_cast<int32_t>(value.bits) : static_cast<int64_t>(value.bits));
}

bool keeps_low_bits(const ptx::Value& mask) {
  return mask.kind != ValueKind::Immediate || mask.bits % 64 == 63;
}

}  // namespace

Slopes::Slopes(const Subject& subject) : subject_(subject), slopes_(subject.registers.size(), kUnknown) {}

Slopes::Slopes(const Subject& subject, const Graph& graph) : Slopes(subject) {
  graph.for_each_node([&](const Node& node) { visit(node); });
}

std::optional<int32_t> Slopes::visit(const Node& node) {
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

double Slopes::of(const ptx::Value& value) const {
  if (value.kind == ValueKind::Register) return slopes_[value.index];
  if (value.kind != ValueKind::Special) return 0;
  const auto name = static_cast<SpecialRegister>(value.index);
  return name == SpecialRegister::LaneId || (name == SpecialRegister::Tid && value.bits == 0) ? 1 : 0;
}

double Slopes::of_product(const ptx::Instruction& instruction) const {
  const std::vector<ptx::Value>& v = instruction.values;
  if (of(v[1]) == 0 && of(v[2]) == 0) return 0;
  const double scale = instruction.has(ptx::Modifier::Hi) ? std::exp2(ptx::bits_of(instruction.type())) : 1;
  return of(v[1]) * constant(v[2], kUnknown) / scale;
}

// Of a choice between them. An edge is the rarer.
double Slopes::of_either(const ptx::Value& one, const ptx::Value& other) const {
  if (of(one) == 0) return of(other) != 0 ? of(other) : kUnknown;
  return of(other) == 0 || of(other) == of(one) ? of(one) : kUnknown;
}

double Slopes::of_result(const ptx::Instruction& instruction) const {
  const std::vector<ptx::Value>& v = instruction.values;
  if (std::ranges::all_of(v, [&](const ptx::Value& value) { return value.is_destination || of(value) == 0; }))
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
    case Opcode::Min:
    case Opcode::Max:
    case Opcode::Selp: return of_either(v[1], v[2]);
    case Opcode::Abs: return of(v[1]);
    case Opcode::And: return of(v[2]) == 0 && keeps_low_bits(v[2]) ? of(v[1]) : kUnknown;
    default: return kUnknown;
  }
}

}  // namespace heddle::jit
