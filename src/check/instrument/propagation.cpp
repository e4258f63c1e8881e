#include "check/instrument/propagation.h"

#include <algorithm>
#include <utility>

#include "check/shadow/taint.h"

namespace heddle::check {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Value;
using ptx::ValueKind;

enum class Rule : uint8_t {
  Defined,     // whatever its sources are
  Arithmetic,  // any undefined byte spoils the whole result
  Carry,       // or only the bytes from there up
  Copy,
  Select,
  Regroup,
  Convert,
  Logic,
  Shift,
  Rearrange,
};

bool is_immediate(const Value& value) { return value.kind == ValueKind::Immediate; }
unsigned width_of(const Value& value) { return std::max(ptx::bytes_of(value.type), 1U); }

Rule rule_of(const Instruction& instruction) {
  const std::vector<Value>& values = instruction.values;
  const bool is_plain_integer =
      ptx::is_integer(instruction.type()) && !ptx::is_packed(instruction.type()) &&
      !instruction.has_any({Modifier::Hi, Modifier::Wide, Modifier::Sat, Modifier::Cc});
  const auto if_so = [](bool holds, Rule rule) { return holds ? rule : Rule::Arithmetic; };
  switch (instruction.opcode) {
    case Opcode::Add:
    case Opcode::Sub:
    case Opcode::Mul:
    case Opcode::Mad:
    case Opcode::Neg: return if_so(is_plain_integer, Rule::Carry);
    case Opcode::Mov: return values.size() == 2 ? Rule::Copy : Rule::Regroup;
    case Opcode::Cvta: return Rule::Copy;
    case Opcode::Selp: return Rule::Select;
    case Opcode::Cvt: return if_so(is_plain_integer && ptx::is_integer(instruction.type(1)), Rule::Convert);
    case Opcode::And:
    case Opcode::Or:
    case Opcode::Xor:
    case Opcode::Not: return Rule::Logic;
    case Opcode::Shl:
    case Opcode::Shr: return Rule::Shift;
    case Opcode::Prmt:
      return if_so(is_immediate(values[3]) && instruction.mnemonic->modifiers.empty(), Rule::Rearrange);
    case Opcode::Bfe: return if_so(is_immediate(values[2]) && is_immediate(values[3]), Rule::Rearrange);
    case Opcode::Bfi: return if_so(is_immediate(values[3]) && is_immediate(values[4]), Rule::Rearrange);
    default: break;
  }
  const bool is_video = instruction.opcode >= Opcode::Vadd && instruction.opcode <= Opcode::Vset4;
  return instruction.opcode <= Opcode::Isspacep || is_video ? Rule::Arithmetic : Rule::Defined;
}

// Calls visit(register) for each that the instruction writes.
void for_each_result(const Instruction& instruction, auto visit) {
  for (const Value& value : instruction.values) {
    if (value.is_destination && value.kind == ValueKind::Register) visit(value.index);
  }
}

// The bytes of a value that are still its own after `and` or `or` with a constant. A mask that sets or
// clears a bit field defines the field's whole byte, while one that extracts a field keeps it.
Taint bytes_kept(const Instruction& instruction, uint64_t mask) {
  const unsigned width = width_of(instruction.values[0]);
  Taint kept = 0;
  for (unsigned byte = 0; byte < width; ++byte) {
    const uint64_t bits = (instruction.opcode == Opcode::And ? mask : ~mask) >> 8 * byte & 0xff;
    const bool extracts = instruction.opcode == Opcode::And && (mask >> (8 * width - 1) & 1) == 0;
    if (bits == 0xff || (extracts && bits != 0 && bits < 0x80)) kept |= 1U << (kTaintShift + byte);
  }
  return kept;
}

}  // namespace

bool is_taint_source(const jit::Subject& subject, const Instruction& instruction) {
  if (instruction.opcode == Opcode::Ld)
    return subject.space_of(instruction) != device::Space::Param && instruction.space() != ptx::Space::Const;
  return instruction.opcode == Opcode::Atom || instruction.opcode == Opcode::Shfl ||
         instruction.opcode == Opcode::Redux;
}

Propagation::Propagation(const jit::Subject& subject, Writer& writer)
    : writer_(writer), taints_(subject.function.registers.size()), is_uniform_(taints_.size(), true) {
  find_tainted(subject);
  find_uniformly_tainted(subject);
}

void Propagation::find_tainted(const jit::Subject& subject) {
  const auto is_tainted = [&](const Value& value) {
    return !value.is_destination && !Writer::is_zero(taint_of(value));
  };
  for (bool again = true; std::exchange(again, false);) {
    for (const Instruction& instruction : subject.function.body) {
      if (!is_taint_source(subject, instruction) &&
          (rule_of(instruction) == Rule::Defined || std::ranges::none_of(instruction.values, is_tainted))) {
        continue;
      }
      for_each_result(instruction, [&](uint32_t reg) {
        // Whether a shuffle's source was in range does not depend on its data.
        if (taints_[reg] || (instruction.opcode == Opcode::Shfl && subject.register_bits(reg) == 1)) return;
        taints_[reg] = writer_.new_word();
        again = true;
      });
    }
  }
}

void Propagation::find_uniformly_tainted(const jit::Subject& subject) {
  for (bool again = true; std::exchange(again, false);) {
    for (const Instruction& instruction : subject.function.body) {
      const Rule rule = rule_of(instruction);
      const bool preserves = rule == Rule::Carry || rule == Rule::Copy || rule == Rule::Select ||
                             instruction.opcode == Opcode::Xor || instruction.opcode == Opcode::Not ||
                             instruction.type() == ptx::Type::Pred;
      if (rule == Rule::Arithmetic || (rule == Rule::Defined && !is_taint_source(subject, instruction)) ||
          (preserves && has_uniform_sources(instruction))) {
        continue;
      }
      for_each_result(instruction, [&](uint32_t reg) {
        if (!taints_[reg] || !is_uniform_[reg]) return;
        is_uniform_[reg] = false;
        again = true;
      });
    }
  }
}

bool Propagation::has_uniform_sources(const Instruction& instruction) const {
  return std::ranges::all_of(instruction.values, [&](const Value& value) {
    return value.is_destination || value.kind != ValueKind::Register || is_uniform_[value.index];
  });
}

Value Propagation::taint_of(const Value& value) const {
  if (value.kind != ValueKind::Register) return Writer::constant(0);
  return taints_[value.index].value_or(Writer::constant(0));
}

void Propagation::clear_all() {
  for (const std::optional<Value>& taint : taints_) {
    if (taint) writer_.move(*taint, Writer::constant(0), std::nullopt);
  }
}

void Propagation::propagate(const Instruction& instruction) {
  std::vector<std::pair<Value, Value>> results;
  for (size_t element = 0; element < instruction.values.size(); ++element) {
    const Value& value = instruction.values[element];
    if (!value.is_destination || Writer::is_zero(taint_of(value))) continue;
    const Value copy = writer_.new_word();  // one result may overwrite the source of the next
    writer_.move(copy, result(instruction, element), std::nullopt);
    results.emplace_back(taint_of(value), copy);
  }
  for (const auto& [to, from] : results) writer_.move(to, from, instruction.guard);
}

Value Propagation::result(const Instruction& instruction, size_t element) {
  const std::vector<Value>& values = instruction.values;
  switch (rule_of(instruction)) {
    case Rule::Defined: break;
    case Rule::Arithmetic: return arithmetic(instruction, false);
    case Rule::Carry: return arithmetic(instruction, true);
    case Rule::Copy: return taint_of(values[1]);
    case Rule::Select:
      return writer_.max(writer_.select(values[3], taint_of(values[1]), taint_of(values[2])),
                         taint_of(values[3]));
    case Rule::Regroup: return regrouped(instruction, element);
    case Rule::Convert: return converted(instruction);
    case Rule::Logic: return logic(instruction);
    case Rule::Shift: return shifted(instruction);
    case Rule::Rearrange: return rearranged(instruction);
  }
  return Writer::constant(0);
}

Value Propagation::arithmetic(const Instruction& instruction, bool only_carries) {
  const bool is_uniform = has_uniform_sources(instruction);
  Value all = Writer::constant(0);
  for (const Value& value : instruction.values) {
    if (value.is_destination) continue;
    Value taint = taint_of(value);
    // A conversion may read only the low part of a register.
    if (instruction.opcode == Opcode::Cvt && !is_uniform) taint = moved(taint, 0, width_of(value), 0);
    all = only_carries && !is_uniform ? merge(all, taint) : writer_.max(all, taint);
  }
  if (is_uniform || Writer::is_zero(all)) return all;
  return only_carries ? writer_.bit_or(spread_upwards(all, kUndefinedBytes), Writer::constant(kComputed))
                      : spread(all);
}

Value Propagation::regrouped(const Instruction& instruction, size_t element) {
  const unsigned width = width_of(instruction.values[element]);
  const unsigned first = element * width;
  Value all = Writer::constant(0);
  unsigned start = 0;
  for (const Value& source : instruction.operand(1)) {
    const unsigned from = std::max(first, start);
    const unsigned end = std::min(first + width, start + width_of(source));
    if (from < end) all = merge(all, moved(taint_of(source), from - start, end - from, from - first));
    start += width_of(source);
  }
  return all;
}

Value Propagation::converted(const Instruction& instruction) {
  const Value& source = instruction.values[1];
  const unsigned width = std::min(width_of(source), width_of(instruction.values[0]));
  const Value kept = moved(taint_of(source), 0, width, 0);
  const bool extends = ptx::is_signed(source.type) && width < width_of(instruction.values[0]);
  return extends ? spread_upwards(kept, 1U << (kTaintShift + width - 1)) : kept;
}

Value Propagation::logic(const Instruction& instruction) {
  const std::vector<Value>& values = instruction.values;
  const bool is_predicate = instruction.type() == ptx::Type::Pred;
  const Value a = taint_of(values[1]);
  const Value b = taint_of(values.back());
  const Value none = Writer::constant(0);
  if (instruction.opcode == Opcode::Xor || instruction.opcode == Opcode::Not) {
    if (has_uniform_sources(instruction)) return writer_.max(a, b);
    return writer_.bit_or(merge(a, b), Writer::constant(kComputed));
  }
  if (!is_predicate && (is_immediate(values[1]) || is_immediate(values[2]))) {
    const uint64_t mask = values[is_immediate(values[1]) ? 1 : 2].bits;
    const Value kept = writer_.bit_and(writer_.max(a, b), bytes_kept(instruction, mask) | ~kUndefinedBytes);
    const bool takes_bits = instruction.opcode == Opcode::And && mask < 0x80;
    return takes_bits ? writer_.bit_or(kept, Writer::constant(kComputed)) : kept;
  }
  if (!is_predicate && instruction.opcode == Opcode::Or) return merge(a, b);
  // One side may decide the result alone, unless both are undefined.
  const auto unless_decided = [&](const Value& taint, const Value& other) {
    if (Writer::is_zero(taint)) return taint;
    const Value is_set = is_predicate ? other : writer_.is_nonzero(other);
    return instruction.opcode == Opcode::And ? writer_.select(is_set, taint, none)
                                             : writer_.select(is_set, none, taint);
  };
  const Value of_a = unless_decided(a, values[2]);
  const Value of_b = unless_decided(b, values[1]);
  const Value either = writer_.max(of_a, of_b);
  return writer_.max(either, writer_.min(a, b));
}

Value Propagation::shifted(const Instruction& instruction) {
  const Value& count = instruction.values[2];
  const Value taint = taint_of(instruction.values[1]);
  const unsigned width = width_of(instruction.values[0]);
  Value result = taint;
  if (!Writer::is_zero(taint)) {
    const Value bytes = is_immediate(count) ? Writer::constant(count.bits / 8)
                                            : writer_.shift_right(count, Writer::constant(3));
    const Value before = writer_.bit_and(taint, undefined_bytes(width));
    const Value after = instruction.opcode == Opcode::Shl ? writer_.shift_left(before, bytes)
                                                          : writer_.shift_right(before, bytes);
    const Value kept = writer_.bit_and(after, undefined_bytes(width));
    result = writer_.bit_or(kept, writer_.bit_and(taint, ~kUndefinedBytes));
    if (!is_immediate(count) || count.bits % 8 != 0)
      result = writer_.bit_or(result, Writer::constant(kComputed));
  }
  return writer_.max(result, spread(taint_of(count)));
}

Value Propagation::rearranged(const Instruction& instruction) {
  const std::vector<Value>& values = instruction.values;
  const unsigned width = width_of(values[0]);
  if (instruction.opcode == Opcode::Prmt) {
    Value all = Writer::constant(0);
    for (unsigned byte = 0; byte < width; ++byte) {
      const unsigned choice = values[3].bits >> 4 * byte & 7;
      all = merge(all, moved(taint_of(values[1 + choice / 4]), choice % 4, 1, byte));
    }
    return all;
  }
  const uint64_t position = values[values.size() - 2].bits & 0xff;
  const unsigned first = std::min<unsigned>(position / 8, width);
  const unsigned count = std::min<unsigned>(((values.back().bits & 0xff) + 7) / 8, width - first);
  if (instruction.opcode == Opcode::Bfe) return moved(taint_of(values[1]), first, count, 0);
  const Value rest = writer_.bit_and(taint_of(values[2]), ~(undefined_bytes(count) << first));
  return merge(rest, moved(taint_of(values[1]), 0, count, first));
}

Value Propagation::spread(const Value& taint) {
  if (Writer::is_zero(taint)) return taint;
  const Value all = writer_.bit_or(taint, Writer::constant(kUndefinedBytes | kComputed));
  return writer_.select(writer_.is_at_least(taint, 1U << kTaintShift), all, Writer::constant(0));
}

// From the lowest of some bytes that is undefined.
Value Propagation::spread_upwards(const Value& taint, uint32_t from) {
  return writer_.bit_or(taint, writer_.negate(writer_.bit_and(taint, from)));
}

Value Propagation::merge(const Value& a, const Value& b) {
  if (Writer::is_zero(a) || Writer::is_zero(b)) return writer_.max(a, b);
  const Value bytes = writer_.bit_and(writer_.bit_or(a, b), kUndefinedBytes);
  return writer_.bit_or(writer_.max(a, b), bytes);
}

// Keeps only `count` bytes, and moves them.
Value Propagation::moved(const Value& taint, unsigned from, unsigned count, unsigned to) {
  if (count == 0) return Writer::constant(0);
  const Taint kept = undefined_bytes(count) << from;
  if (from == to) return writer_.bit_and(taint, kept | ~kUndefinedBytes);
  const Value bytes = writer_.bit_and(taint, kept);
  const Value placed = to > from ? writer_.shift_left(bytes, Writer::constant(to - from))
                                 : writer_.shift_right(bytes, Writer::constant(from - to));
  return writer_.bit_or(placed, writer_.bit_and(taint, ~kUndefinedBytes));
}

}  // namespace heddle::check
