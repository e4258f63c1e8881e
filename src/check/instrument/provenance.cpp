#include "check/instrument/provenance.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace heddle::check {
namespace {

using ptx::Opcode;
using ptx::ValueKind;
using State = std::optional<Sources>;

constexpr size_t kMostSources = 8;

State either(const State& a, const State& b) {
  if (!a || !b) return a ? a : b;
  if (a->empty() || b->empty()) return Sources{};
  Sources both;
  std::ranges::set_union(*a, *b, std::back_inserter(both));
  return both.size() <= kMostSources ? both : Sources{};
}

// One is the address, and the other an offset.
State offset_by(const State& a, const State& b) {
  if (!a || !b) return std::nullopt;
  if (a->empty() == b->empty()) return Sources{};
  return a->empty() ? b : a;
}

// A mask that rounds an address down, as opposed to one that takes its low bits.
bool keeps_high_bits(const ptx::Value& mask) {
  return mask.kind == ValueKind::Immediate && (mask.bits >> 12 & 0xfff) == 0xfff;
}

}  // namespace

Provenance::Provenance(const ptx::Module& module, const ptx::Function& function)
    : module_(module), registers_(function.registers.size()), arguments_(function.registers.size()) {
  for (const ptx::Instruction& load : function.body) {
    if (!function.is_kernel || load.opcode != Opcode::Ld || load.values[0].kind != ValueKind::Register)
      continue;
    const ptx::Value& address = load.operand(1)[0];
    if (address.kind == ValueKind::Variable && std::ranges::count(function.parameters, address.index) != 0)
      arguments_[load.values[0].index] = {address.index, static_cast<uint32_t>(address.bits)};
  }
  for (bool again = true; std::exchange(again, false);) {
    for (const ptx::Instruction& instruction : function.body) {
      const State derived = derive(instruction);
      for (const ptx::Value& value : instruction.values) {
        if (!value.is_destination || value.kind != ValueKind::Register) continue;
        State merged = either(registers_[value.index], derived);
        again |= merged != registers_[value.index];
        registers_[value.index] = std::move(merged);
      }
    }
  }
}

Provenance::State Provenance::read(const ptx::Value& value) const {
  if (value.kind == ValueKind::Register) return registers_[value.index];
  if (value.kind != ValueKind::Variable || module_.variables[value.index].space == ptx::Space::Param)
    return Sources{};
  return Sources{{value.index, 0}};
}

Provenance::State Provenance::derive(const ptx::Instruction& instruction) const {
  const std::vector<ptx::Value>& values = instruction.values;
  switch (instruction.opcode) {
    case Opcode::Cvta:
      if (instruction.space() == ptx::Space::Global && values[1].kind == ValueKind::Register) {
        if (const auto& argument = arguments_[values[1].index]) return Sources{*argument};
      }
      return read(values[1]);
    case Opcode::Mov: return values.size() == 2 ? read(values[1]) : Sources{};
    case Opcode::Cvt: return ptx::is_integer(instruction.type(1)) ? read(values[1]) : Sources{};
    case Opcode::Mapa: return read(values[1]);
    case Opcode::Add:
    case Opcode::Or:
    case Opcode::Xor: return offset_by(read(values[1]), read(values[2]));
    case Opcode::Sub: {
      const State subtracted = read(values[2]);
      if (!subtracted) return std::nullopt;
      return subtracted->empty() ? read(values[1]) : Sources{};
    }
    case Opcode::And: return keeps_high_bits(values[2]) ? read(values[1]) : Sources{};
    case Opcode::Mad: return read(values[3]);
    case Opcode::Selp: return either(read(values[1]), read(values[2]));
    default: return Sources{};
  }
}

}  // namespace heddle::check
