#include "jit/analysis/rewrite.h"

#include <algorithm>
#include <map>

namespace heddle::jit {
namespace {

using ptx::Instruction;
using ptx::Opcode;
using ptx::Type;
using ptx::Value;
using ptx::ValueKind;

const ptx::Mnemonic* unsigned_less_than() {
  static const auto* mnemonic = [] {
    auto* made =
        new ptx::Mnemonic{.text = "setp.lt.u32", .types = {Type::U32}, .modifiers = {ptx::Modifier::Lt}};
    made->modifier_set.set(static_cast<size_t>(ptx::Modifier::Lt));
    return made;
  }();
  return mnemonic;
}

// Appends the code that picks among targets `first` to `end`, and returns the label to jump to.
Value search(ptx::Function& function, const Instruction& jump, size_t first, size_t end) {
  const std::span<const Value> targets = jump.operand(1).subspan(first, end - first);
  if (std::ranges::all_of(targets, [&](const Value& each) { return each.index == targets[0].index; }))
    return targets[0];
  const size_t middle = (first + end) / 2;
  const Value below = search(function, jump, first, middle);
  const Value above = search(function, jump, middle, end);
  const Value start{.kind = ValueKind::Label, .index = static_cast<uint32_t>(function.body.size())};
  const Value is_below = new_register(function, Type::Pred);

  Instruction step{
      .opcode = Opcode::Setp, .mnemonic = unsigned_less_than(), .line = jump.line, .location = jump.location};
  set_operands(
      step,
      {written(is_below), jump.values[0], {.kind = ValueKind::Immediate, .type = Type::U32, .bits = middle}});
  step.operands.insert(step.operands.begin() + 1, {1, 0});
  function.body.push_back(step);
  step.opcode = Opcode::Bra;
  for (const auto& [guard, target] : {std::pair(std::optional(is_below), below), {std::nullopt, above}}) {
    step.guard = guard;
    set_operands(step, {target});
    function.body.push_back(step);
  }
  return start;
}

}  // namespace

ptx::Function rewrite(const ptx::Module& module, const ptx::Function& function) {
  ptx::Function result = function;
  if (!module.units[function.unit].is_debug) contract_multiplies(result);  // ptxas fuses nothing under -G
  discard_unread_results(result);
  expose_carry(result);
  expand_jump_tables(result);
  return result;
}

void discard_unread_results(ptx::Function& function) {
  std::vector<bool> is_read(function.registers.size());
  for (const Instruction& instruction : function.body) {
    if (instruction.guard) is_read[instruction.guard->index] = true;
    for (const Value& value : instruction.values) {
      if (value.kind == ValueKind::Register && !value.is_destination) is_read[value.index] = true;
    }
  }
  for (Instruction& instruction : function.body) {
    for (Value& value : instruction.values) {
      if (value.kind == ValueKind::Register && !is_read[value.index]) value.kind = ValueKind::Sink;
    }
  }
}

void expose_carry(ptx::Function& function) {
  const Value carry = new_register(function, Type::Pred);
  for (Instruction& instruction : function.body) {
    const Opcode opcode = instruction.opcode;
    const bool reads = opcode == Opcode::Addc || opcode == Opcode::Subc || opcode == Opcode::Madc;
    const bool writes = instruction.has(ptx::Modifier::Cc);
    if (!reads && !writes) continue;
    instruction.operands.resize(kCarryOut + 1);
    const auto append = [&](size_t operand, const Value& value) {
      instruction.operands[operand] = {static_cast<uint16_t>(instruction.values.size()), 1};
      instruction.values.push_back(value);
    };
    if (reads) append(kCarryIn, carry);
    if (writes) append(kCarryOut, written(carry));
  }
}

void expand_jump_tables(ptx::Function& function) {
  for (size_t index = 0; index < function.body.size(); ++index) {
    if (function.body[index].opcode != Opcode::BrxIdx) continue;
    const Instruction jump = function.body[index];
    const Value start = search(function, jump, 0, jump.operand(1).size());
    function.body[index].opcode = Opcode::Bra;
    set_operands(function.body[index], {start});
  }
}

Value new_register(ptx::Function& function, Type type) {
  function.registers.push_back(type);
  return {.kind = ValueKind::Register,
          .type = type,
          .index = static_cast<uint32_t>(function.registers.size() - 1)};
}

void set_operands(Instruction& instruction, std::vector<Value> values) {
  instruction.values = std::move(values);
  instruction.operands.clear();
  for (size_t i = 0; i < instruction.values.size(); ++i)
    instruction.operands.push_back({static_cast<uint16_t>(i), 1});
}

Instruction make_copy(uint32_t to, uint32_t from, Type type) {
  static const auto& moves =
      *new std::map<Type, ptx::Mnemonic>{{Type::Pred, {.text = "mov.pred", .types = {Type::Pred}}},
                                         {Type::B32, {.text = "mov.b32", .types = {Type::B32}}},
                                         {Type::B64, {.text = "mov.b64", .types = {Type::B64}}}};
  if (type != Type::Pred) type = ptx::bits_of(type) == 64 ? Type::B64 : Type::B32;
  Instruction move{.opcode = Opcode::Mov, .mnemonic = &moves.at(type)};
  set_operands(move, {written({.kind = ValueKind::Register, .type = type, .index = to}),
                      {.kind = ValueKind::Register, .type = type, .index = from}});
  return move;
}

Value written(Value value) {
  value.is_destination = true;
  return value;
}

}  // namespace heddle::jit
