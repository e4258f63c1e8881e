#include "check/instrument/writer.h"

#include "jit/analysis/rewrite.h"

namespace heddle::check {
namespace {

using ptx::Modifier;
using ptx::Opcode;
using ptx::Type;
using ptx::Value;

// Never destroyed, since kernels may still be running at exit.
template <Type kType, Modifier... kModifiers>
const ptx::Mnemonic& mnemonic() {
  static const auto* const made = [] {
    auto* result = new ptx::Mnemonic{.text = "taint", .types = {kType}, .modifiers = {kModifiers...}};
    result->text += ptx::info(kType).spelling;
    for (const Modifier modifier : result->modifiers) {
      result->modifier_set.set(static_cast<size_t>(modifier));
      result->text += "." + std::to_string(static_cast<int>(modifier));
    }
    return result;
  }();
  return *made;
}

}  // namespace

Value Writer::new_word() { return jit::new_register(function_, Type::U32); }

Value Writer::add(Opcode opcode, const ptx::Mnemonic& spelling, Type result, std::vector<Value> sources) {
  const Value made = jit::new_register(function_, result);
  sources.insert(sources.begin(), jit::written(made));
  ptx::Instruction& instruction = body.emplace_back(
      ptx::Instruction{.opcode = opcode, .mnemonic = &spelling, .line = at->line, .location = at->location});
  jit::set_operands(instruction, std::move(sources));
  if (opcode == Opcode::Setp) instruction.operands.insert(instruction.operands.begin() + 1, {1, 0});
  return made;
}

Value Writer::max(const Value& a, const Value& b) {
  if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
  return add(Opcode::Max, mnemonic<Type::U32>(), Type::U32, {a, b});
}

Value Writer::min(const Value& a, const Value& b) {
  if (is_zero(a) || is_zero(b)) return constant(0);
  return add(Opcode::Min, mnemonic<Type::U32>(), Type::U32, {a, b});
}

Value Writer::bit_or(const Value& a, const Value& b) {
  if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
  return add(Opcode::Or, mnemonic<Type::B32>(), Type::U32, {a, b});
}

Value Writer::bit_and(const Value& a, uint32_t mask) {
  if (is_zero(a) || mask == 0) return constant(0);
  return add(Opcode::And, mnemonic<Type::B32>(), Type::U32, {a, constant(mask)});
}

Value Writer::negate(const Value& a) {
  return is_zero(a) ? a : add(Opcode::Sub, mnemonic<Type::U32>(), Type::U32, {constant(0), a});
}

Value Writer::shift_left(const Value& a, const Value& count) {
  return is_zero(a) || is_zero(count) ? a : add(Opcode::Shl, mnemonic<Type::B32>(), Type::U32, {a, count});
}

Value Writer::shift_right(const Value& a, const Value& count) {
  return is_zero(a) || is_zero(count) ? a : add(Opcode::Shr, mnemonic<Type::U32>(), Type::U32, {a, count});
}

Value Writer::select(const Value& condition, const Value& a, const Value& b) {
  if (is_zero(a) && is_zero(b)) return a;
  return add(Opcode::Selp, mnemonic<Type::B32>(), Type::U32, {a, b, condition});
}

Value Writer::is_nonzero(const Value& value) {
  const unsigned bits = ptx::bits_of(value.type);
  const ptx::Mnemonic* spelling = &mnemonic<Type::B32, Modifier::Ne>();
  if (bits == 16) spelling = &mnemonic<Type::B16, Modifier::Ne>();
  if (bits == 64) spelling = &mnemonic<Type::B64, Modifier::Ne>();
  return add(Opcode::Setp, *spelling, Type::Pred,
             {value, {.kind = ptx::ValueKind::Immediate, .type = value.type}});
}

Value Writer::is_at_least(const Value& a, uint32_t bound) {
  return add(Opcode::Setp, mnemonic<Type::U32, Modifier::Ge>(), Type::Pred, {a, constant(bound)});
}

Value Writer::both(const Value& a, const Value& b) {
  return add(Opcode::And, mnemonic<Type::Pred>(), Type::Pred, {a, b});
}

void Writer::move(const Value& to, const Value& from, const std::optional<Value>& guard) {
  ptx::Instruction& instruction = body.emplace_back(ptx::Instruction{.opcode = Opcode::Mov,
                                                                     .mnemonic = &mnemonic<Type::B32>(),
                                                                     .guard = guard,
                                                                     .line = at->line,
                                                                     .location = at->location});
  jit::set_operands(instruction, {jit::written(to), from});
}

}  // namespace heddle::check
