// The shape of an instruction's results, from the shapes of its sources.
#include <bit>

#include "jit/analysis/shapes.h"

namespace heddle::jit {
namespace {

using ptx::Modifier;
using ptx::Opcode;

// Any instruction that is lowered inline gives the same in lanes that have the same sources.
Shape infer_lanewise(const ptx::Instruction& instruction, const NodeShapes& shapes) {
  Shape result;
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (instruction.values[i].is_destination) continue;
    if (!shapes[i].is_flat()) return Shape::varying();
    result.by_row |= shapes[i].by_row;
  }
  return result;
}

Shape infer_load(const Subject& subject, const ptx::Instruction& load, const Shape& address) {
  // Each lane has its own local memory, and a generic address may be local.
  const device::Space space = subject.space_of(load);
  if (!address.is_flat() || space == device::Space::Local || space == device::Space::Generic)
    return Shape::varying();
  if (is_strong_access(load) && data_operand(load).size() > 1)
    return Shape::varying();  // to be read in one piece
  return {.by_row = address.by_row};
}

std::optional<uint64_t> constant_of(const Shape& shape, unsigned bits) {
  return shape.is_flat() && shape.has_known_base(bits) ? std::optional(shape.known) : std::nullopt;
}

}  // namespace

bool is_elementwise_move(const ptx::Instruction& instruction) {
  return instruction.opcode == Opcode::Mov &&
         instruction.operands[0].count == instruction.operands[1].count &&
         ptx::bits_of(instruction.values[0].type) >= 32;
}

device::Address window_of(ptx::Space space) {
  switch (space) {
    case ptx::Space::Shared: return device::kSharedWindow;
    case ptx::Space::Local: return device::kLocalWindow;
    case ptx::Space::Param: return device::kParamWindow;
    default: return 0;
  }
}

void Shapes::infer(const Node& node, NodeShapes& shapes) {
  const ptx::Instruction& instruction = *node.instruction;
  Shape result = Shape::varying();
  if (instruction.opcode == Opcode::Ld) {
    result = infer_load(subject_, instruction, shapes[instruction.operands[1].first]);
  } else if (instruction.opcode == Opcode::CreatePolicy) {
    result = {};
  } else if (!node.operation && instruction.opcode != Opcode::St && instruction.opcode != Opcode::Fence) {
    const size_t count = instruction.operands[0].count;
    if (is_elementwise_move(instruction)) {
      std::copy_n(shapes.begin() + count, count, shapes.begin());
      return;
    }
    result = infer_integer(instruction, shapes);
    if (result.is_varying) result = infer_lanewise(instruction, shapes);
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (instruction.values[i].is_destination) shapes[i] = result;
  }
}

// Varying stands for "no rule" here.
Shape Shapes::infer_integer(const ptx::Instruction& instruction, const NodeShapes& shapes) {
  const ptx::Value& destination = instruction.values[0];
  const ptx::Type type = instruction.type();
  const unsigned bits = ptx::bits_of(destination.type);
  if (!ptx::is_integer(type) || bits < 32 || destination.kind != ptx::ValueKind::Register ||
      subject_.register_bits(destination.index) != bits ||
      instruction.has_any({Modifier::Hi, Modifier::Sat})) {
    return Shape::varying();
  }
  const auto source = [&](size_t which) {
    const ptx::Type own = instruction.values[which].type;
    return algebra_->resize(shapes[which], ptx::bits_of(own), bits, ptx::is_signed(own));
  };
  const auto negative = [&](const Shape& shape) {
    return algebra_->multiply(shape, Shape::constant(~uint64_t{0}, bits), bits);
  };
  const std::optional<uint64_t> last =
      constant_of(shapes.back(), ptx::bits_of(instruction.values.back().type));
  const bool is_unsigned_power = last && std::has_single_bit(*last) && !ptx::is_signed(type);
  using Bitwise = ShapeAlgebra::Bitwise;
  switch (instruction.opcode) {
    case Opcode::Add: return algebra_->add(shapes[1], shapes[2], bits);
    case Opcode::Sub: return algebra_->add(shapes[1], negative(shapes[2]), bits);
    case Opcode::Neg: return negative(shapes[1]);
    case Opcode::Not: return algebra_->add(negative(shapes[1]), Shape::constant(~uint64_t{0}, bits), bits);
    case Opcode::Mul: return algebra_->multiply(source(1), source(2), bits);
    case Opcode::Mad: return algebra_->add(algebra_->multiply(source(1), source(2), bits), shapes[3], bits);
    case Opcode::And: return algebra_->bitwise(Bitwise::And, shapes[1], shapes[2], bits);
    case Opcode::Or: return algebra_->bitwise(Bitwise::Or, shapes[1], shapes[2], bits);
    case Opcode::Xor: return algebra_->bitwise(Bitwise::Xor, shapes[1], shapes[2], bits);
    case Opcode::Shl:
      if (last.value_or(bits) >= bits) break;
      return algebra_->multiply(shapes[1], Shape::constant(uint64_t{1} << last.value_or(0), bits), bits);
    case Opcode::Shr:
      return algebra_->shift_right(shapes[1], last.value_or(bits), bits, ptx::is_signed(type));
    case Opcode::Div:
      if (!is_unsigned_power) break;
      return algebra_->shift_right(shapes[1], std::countr_zero(last.value_or(1)), bits, false);
    case Opcode::Rem:
      if (!is_unsigned_power) break;
      return algebra_->bitwise(Bitwise::And, shapes[1], Shape::constant(last.value_or(1) - 1, bits), bits);
    case Opcode::Cvt:
      if (!ptx::is_integer(instruction.type(1))) break;
      return source(1);
    case Opcode::Cvta: return infer_address_conversion(instruction, shapes[1]);
    default: break;
  }
  return Shape::varying();
}

Shape Shapes::infer_address_conversion(const ptx::Instruction& instruction, const Shape& source) {
  const unsigned bits = ptx::bits_of(instruction.type());
  const device::Address window = window_of(instruction.space());
  return algebra_->add(source, Shape::constant(instruction.has(Modifier::To) ? -window : window, bits), bits);
}

}  // namespace heddle::jit
