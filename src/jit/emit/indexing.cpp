#include "jit/emit/indexing.h"

#include <bit>

#include "jit/emit/atomics.h"

namespace heddle::jit {
namespace {

using ptx::Opcode;

constexpr size_t kLookBack = 64;
constexpr unsigned kLongestShift = 15;

bool is_plain_register(const ptx::Value& value) {
  return value.kind == ptx::ValueKind::Register && value.bits == 0;
}

// The last node before `end` that writes the register.
std::optional<size_t> find_writer(const BasicBlock& block, const ptx::Value& reg, size_t end) {
  for (size_t at = end; at-- > end - std::min(end, kLookBack);) {
    bool writes = false;
    block.nodes[at].for_each_definition([&](RegisterId each) { writes |= each == reg.index; });
    if (writes) return at;
  }
  return std::nullopt;
}

// A 32-bit index that has been widened and scaled.
struct Scaled {
  size_t widened_at;
  unsigned shift;
};

std::optional<Scaled> scaling_by_product(const ptx::Instruction& product, size_t at) {
  const ptx::Value& size = product.values[2];
  if (!product.has(ptx::Modifier::Wide) || size.kind != ptx::ValueKind::Immediate ||
      !std::has_single_bit(size.bits)) {
    return std::nullopt;
  }
  return Scaled{at, static_cast<unsigned>(std::countr_zero(size.bits))};
}

// The 64-bit register as it is just before the node at `end`.
std::optional<Scaled> find_scaling(const BasicBlock& block, const ptx::Value& reg, size_t end) {
  const std::optional<size_t> at = is_plain_register(reg) ? find_writer(block, reg, end) : std::nullopt;
  if (!at || block.nodes[*at].guard) return std::nullopt;
  const ptx::Instruction& instruction = *block.nodes[*at].instruction;
  if (instruction.opcode == Opcode::Cvt) {
    const bool widens = ptx::is_integer(instruction.values[0].type) && !instruction.has(ptx::Modifier::Sat) &&
                        ptx::bits_of(instruction.values[0].type) == 64;
    return widens ? std::optional(Scaled{*at, 0}) : std::nullopt;
  }
  if (instruction.opcode == Opcode::Mul) return scaling_by_product(instruction, *at);
  if (instruction.opcode != Opcode::Shl || instruction.values[2].kind != ptx::ValueKind::Immediate ||
      instruction.values[2].bits > kLongestShift) {
    return std::nullopt;
  }
  std::optional<Scaled> scaled = find_scaling(block, instruction.values[1], *at);
  if (scaled) scaled->shift += instruction.values[2].bits;
  return scaled;
}

bool may_be_indexed(const Subject& subject, const Node& node) {
  const ptx::Instruction& access = *node.instruction;
  if (!is_access(access) || subject.space_of(access) != device::Space::Global) return false;
  if (node.operation) return reduction_of(subject, access).has_value();
  return !is_strong_access(access) && (access.opcode == Opcode::Ld || data_operand(access).size() <= 2);
}

}  // namespace

std::optional<Indexing> find_indexing(const Subject& subject, const BasicBlock& block,
                                      const std::vector<NodeShapes>& shapes, size_t position) {
  if (!may_be_indexed(subject, block.nodes[position])) return std::nullopt;
  const ptx::Value& address = address_operand(*block.nodes[position].instruction);
  if (address.kind != ptx::ValueKind::Register || ptx::bits_of(address.type) != 64) return std::nullopt;

  const std::optional<size_t> added = find_writer(block, address, position);
  if (!added || block.nodes[*added].guard) return std::nullopt;
  const ptx::Instruction& sum = *block.nodes[*added].instruction;
  const bool is_mad = sum.opcode == Opcode::Mad;
  if ((sum.opcode != Opcode::Add && !is_mad) || !ptx::is_integer(sum.type())) return std::nullopt;
  size_t which = shapes[*added][1].is_uniform() ? 1 : 2;
  if (is_mad) which = 3;
  const ptx::Value& array = sum.values[which];
  if (!shapes[*added][which].is_uniform() || !is_plain_register(array)) return std::nullopt;

  const std::optional<Scaled> scaled =
      is_mad ? scaling_by_product(sum, *added) : find_scaling(block, sum.values[3 - which], *added);
  if (!scaled || scaled->shift > kLongestShift) return std::nullopt;
  const ptx::Value& index = block.nodes[scaled->widened_at].instruction->values[1];
  if (!is_plain_register(index) || !ptx::is_integer(index.type) || ptx::bits_of(index.type) != 32 ||
      !shapes[scaled->widened_at][1].is_varying) {
    return std::nullopt;
  }
  // Both registers must still hold what they did then.
  const auto is_unchanged = [&](const ptx::Value& reg, size_t since) {
    return position - since <= kLookBack && find_writer(block, reg, position) < std::optional(since);
  };
  if (!is_unchanged(index, scaled->widened_at) || !is_unchanged(array, *added)) return std::nullopt;
  return Indexing{array, index, scaled->shift};
}

}  // namespace heddle::jit
