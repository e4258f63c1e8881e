#include "jit/analysis/roots.h"

namespace heddle::jit {

using ptx::Opcode;
using ptx::ValueKind;

Roots::Roots(const Subject& subject, const Graph& graph) : origins_(subject.registers.size()) {
  // A kernel that hears from outside may be told of memory that was mapped anew while it ran.
  if (!subject.function.is_kernel || subject.kernel.reach[subject.kernel.functions[0]] == Reach::Grid) return;
  for (bool again = true; std::exchange(again, false);) {
    graph.for_each_node([&](const Node& node) { again |= visit(subject, node); });
  }
  graph.for_each_node([&](const Node& node) {
    if (!is_access(*node.instruction)) return;
    const device::Space space = subject.space_of(*node.instruction);
    const Root root = read(address_operand(*node.instruction)).root.value_or(kUnknown);
    if ((space == device::Space::Global || space == device::Space::Generic) && root != kUnknown &&
        slots_.size() < device::WindowCache::kSlots) {
      slots_.try_emplace(root, slots_.size());
    }
  });
}

std::optional<unsigned> Roots::slot_of(const ptx::Value& address) const {
  const auto found = slots_.find(read(address).root.value_or(kUnknown));
  return found != slots_.end() ? std::optional(found->second) : std::nullopt;
}

Roots::Origin Roots::join(const Origin& a, const Origin& b) {
  const bool is_pointer = a.is_pointer || b.is_pointer;
  if (!a.root || !b.root) return {a.root ? a.root : b.root, is_pointer};
  return {a.root == b.root ? a.root : kUnknown, is_pointer};
}

Roots::Origin Roots::read(const ptx::Value& value) const {
  if (value.kind == ValueKind::Variable) return {Root{value.index, UINT64_MAX}, true};
  return value.kind == ValueKind::Register ? origins_[value.index] : Origin{};
}

Roots::Origin Roots::result_of(const Subject& subject, const ptx::Instruction& instruction,
                               size_t element) const {
  const auto source = [&](size_t operand) { return read(instruction.operand(operand)[0]); };
  switch (instruction.opcode) {
    case Opcode::Ld: {
      const ptx::Value& address = address_operand(instruction);
      const bool is_parameter =
          address.kind == ValueKind::Variable && subject.space_of(instruction) == device::Space::Param;
      return {is_parameter ? Root{address.index, address.bits + 8 * element} : kUnknown};
    }
    case Opcode::Cvta: return {source(1).root, true};
    case Opcode::Mov:
    case Opcode::Sub:
    case Opcode::And: return source(1);
    case Opcode::Mad: return source(3);
    case Opcode::Selp: return join(source(1), source(2));
    case Opcode::Add:
    case Opcode::Or:
      if (source(1).is_pointer != source(2).is_pointer) return source(source(1).is_pointer ? 1 : 2);
      return join(source(1), source(2));
    default: return {};
  }
}

// Returns whether it learnt anything.
bool Roots::visit(const Subject& subject, const Node& node) {
  const std::vector<ptx::Value>& values = node.instruction->values;
  bool has_changed = false;
  for (size_t i = 0; i < values.size(); ++i) {
    if (!node.writes(values[i]) || subject.register_bits(values[i].index) != 64) continue;
    Origin& origin = origins_[values[i].index];
    const Origin joined = join(origin, result_of(subject, *node.instruction, i));
    has_changed |= std::exchange(origin, joined) != joined;
  }
  return has_changed;
}

}  // namespace heddle::jit
