#include "profile/model/machine/registers.h"

#include <algorithm>
#include <bit>

#include "ptx/special_register.h"

namespace heddle::profile::model {
namespace {

using ptx::Opcode;
using ptx::ValueKind;

LowBits known(uint64_t value, unsigned count = LowBits::kMost) {
  count = std::min(count, LowBits::kMost);
  return {count, static_cast<unsigned>(value & ((1U << count) - 1))};
}

unsigned trailing_zeros(LowBits bits) { return std::countr_zero(bits.value | 1U << bits.count); }

LowBits common(LowBits a, LowBits b) {
  return known(a.value, trailing_zeros({std::min(a.count, b.count), a.value ^ b.value}));
}

LowBits sum(LowBits a, LowBits b) { return known(a.value + b.value, std::min(a.count, b.count)); }

LowBits product(LowBits a, LowBits b) {
  return known(uint64_t{a.value} * b.value,
               std::min(a.count + trailing_zeros(b), b.count + trailing_zeros(a)));
}

bool differs_by_lane(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Ld: return instruction.space() == ptx::Space::Local;
    case Opcode::Atom:
    case Opcode::Elect:
    case Opcode::Call:
    case Opcode::Ldmatrix:
    case Opcode::WmmaLoad:
    case Opcode::Mma:
    case Opcode::WmmaMma:
    case Opcode::Wgmma: return true;
    default: return false;
  }
}

}  // namespace

Registers::Registers(const ptx::Function& function, const jit::KernelLayout& layout)
    : function_(function), layout_(layout), facts_(function.registers.size()) {
  for (uint32_t index = 0; index < function.body.size(); ++index) {
    const ptx::Instruction& instruction = function.body[index];
    if (instruction.guard) facts_[instruction.guard->index].uses.push_back(index);
    for_each_source(instruction, [&](const ptx::Value& value) { facts_[value.index].uses.push_back(index); });
    for_each_result(instruction,
                    [&](const ptx::Value& value) { facts_[value.index].definitions.push_back(index); });
  }
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (const ptx::Instruction& instruction : function.body) has_changed |= refine(instruction);
  }
}

// Facts are only ever lost, so this ends.
bool Registers::refine(const ptx::Instruction& instruction) {
  const bool is_argument =
      instruction.opcode == Opcode::Ld && instruction.space() == ptx::Space::Param && !function_.is_kernel;
  const bool is_same = !is_argument && !differs_by_lane(instruction) &&
                       std::ranges::all_of(instruction.values, [&](const ptx::Value& value) {
                         return value.is_destination || is_uniform(value);
                       });
  const LowBits bits = evaluate(instruction);
  bool has_changed = false;
  for_each_result(instruction, [&](const ptx::Value& value) {
    Facts& facts = facts_[value.index];
    const LowBits met = common(facts.low_bits.value_or(bits), bits);
    has_changed |= facts.low_bits != met || (facts.is_uniform && !is_same);
    facts.low_bits = met;
    facts.is_uniform &= is_same;
  });
  return has_changed;
}

LowBits Registers::evaluate(const ptx::Instruction& instruction) const {
  const std::vector<ptx::Value>& values = instruction.values;
  if (values.size() < 2 || values[1].is_destination || !ptx::is_integer(values[0].type) ||
      ptx::is_float(values[1].type) || instruction.has(ptx::Modifier::Hi)) {
    return {};
  }
  const LowBits a = low_bits(values[1]);
  const LowBits b = values.size() > 2 ? low_bits(values[2]) : LowBits{};
  const unsigned both = std::min(a.count, b.count);
  switch (instruction.opcode) {
    case Opcode::Mov:
    case Opcode::Cvt:
    case Opcode::Cvta: return a;
    case Opcode::Add: return sum(a, b);
    case Opcode::Sub: return known(a.value - b.value, both);
    case Opcode::Mul: return product(a, b);
    case Opcode::Mad: return sum(product(a, b), low_bits(values[3]));
    case Opcode::Shl:
      return product(a, known(1U << std::min<uint64_t>(constant(values[2]).value_or(0), LowBits::kMost),
                              constant(values[2]) ? LowBits::kMost : 0));
    case Opcode::And: return known(a.value & b.value, std::max({both, trailing_zeros(a), trailing_zeros(b)}));
    case Opcode::Or: return known(a.value | b.value, both);
    case Opcode::Xor: return known(a.value ^ b.value, both);
    case Opcode::Selp: return common(a, b);
    default: return {};
  }
}

std::optional<uint32_t> Registers::definition(const ptx::Value& value) const {
  if (!is_register(value) || definitions(value.index).size() != 1) return std::nullopt;
  return definitions(value.index)[0];
}

std::optional<uint64_t> Registers::constant(const ptx::Value& value) const {
  const ptx::Value* source = &value;
  if (const auto index = definition(value);
      index && function_.body[*index].opcode == Opcode::Mov && function_.body[*index].values.size() == 2) {
    source = &function_.body[*index].values[1];
  }
  return source->kind == ValueKind::Immediate ? std::optional(source->bits) : std::nullopt;
}

bool Registers::is_uniform(const ptx::Value& value) const {
  if (is_register(value)) return facts_[value.index].is_uniform;
  using enum ptx::SpecialRegister;
  const auto name = static_cast<ptx::SpecialRegister>(value.index);
  return value.kind != ValueKind::Special ||
         (name != Tid && name != LaneId && (name < LanemaskEq || name > LanemaskGt));
}

LowBits Registers::low_bits(const ptx::Value& value) const {
  if (is_register(value)) return facts_[value.index].low_bits.value_or(LowBits{});
  if (value.kind == ValueKind::Immediate) return known(value.bits);
  const auto offset = layout_.offsets.find(value.index);
  if (value.kind == ValueKind::Variable && offset != layout_.offsets.end()) return known(offset->second);
  return {};
}

unsigned Registers::words(uint32_t reg) const {
  const ptx::Type type = function_.registers[reg];
  const bool is_elsewhere =
      type == ptx::Type::Pred || (facts_[reg].is_uniform && definitions(reg).size() == 1);
  return is_elsewhere ? 0 : (ptx::bits_of(type) + 31) / 32;
}

}  // namespace heddle::profile::model
