#include "profile/model/machine/loops.h"

#include <algorithm>

#include "profile/model/machine/spellings.h"

namespace heddle::profile::model {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;

// The longest loop that ptxas 13 unrolls, in machine instructions.
constexpr size_t kLongestUnrolled = 48;

size_t size_of(const Analysis& analysis, const Span& span) {
  size_t size = 0;
  for (uint32_t index = span.begin; index < span.end; ++index) {
    if (analysis.outline.folds[index] == Fold::Free) continue;
    const Sites::Place& place = analysis.sites.places[index];
    size += is_access(analysis.function.body[index]) ? std::max<size_t>(place.count, 1)
                                                     : spell(analysis, index).size();
  }
  return size;
}

bool holds(const Instruction& comparison, uint64_t left, uint64_t right) {
  const unsigned spare = 64 - ptx::bits_of(comparison.type());
  const uint64_t sign = ptx::is_signed(comparison.type()) ? uint64_t{1} << 63 : 0;
  left = left << spare ^ sign;
  right = right << spare ^ sign;
  using enum Modifier;
  if (left == right) return comparison.has_any({Eq, Le, Ge, Ls, Hs});
  return left < right ? comparison.has_any({Ne, Lt, Le, Lo, Ls}) : comparison.has_any({Ne, Gt, Ge, Hi, Hs});
}

}  // namespace

unsigned CountedLoop::turns_left(const Instruction& comparison, uint64_t count, uint64_t limit,
                                 unsigned most) const {
  unsigned turns = 1;
  for (count += steps_first ? step : 0; turns < most; ++turns, count += step) {
    if ((counter < bound ? holds(comparison, count, limit) : holds(comparison, limit, count)) == is_negated)
      break;
  }
  return turns;
}

std::optional<CountedLoop> find_unrolled_loop(const Analysis& analysis, const Span& span) {
  const std::vector<Instruction>& body = analysis.function.body;
  const Registers& registers = analysis.registers;
  const Instruction& branch = body[span.end - 1];
  if (branch.opcode != Opcode::Bra || !branch.guard || branch.values[0].index != span.begin ||
      analysis.outline.pauses[span.begin] != Pause::IfAhead ||
      std::ranges::count(analysis.function.rolled_loops, span.begin) > 0 ||
      size_of(analysis, span) > kLongestUnrolled) {
    return std::nullopt;
  }
  const auto is_inside = [&](uint32_t index) { return index >= span.begin && index < span.end; };
  const std::optional<uint32_t> test = registers.definition(*branch.guard);
  if (!test || !is_inside(*test) || body[*test].opcode != Opcode::Setp || body[*test].values.size() != 3 ||
      !ptx::is_integer(body[*test].type())) {
    return std::nullopt;
  }

  CountedLoop loop{.test = *test, .is_negated = branch.guard->negated, .overhead = {*test, span.end - 1}};
  for (uint32_t index = span.begin; index < span.end; ++index) {
    const std::vector<ptx::Value>& values = body[index].values;
    if (body[index].opcode == Opcode::Add && ptx::is_integer(body[index].type()) && is_register(values[1]) &&
        values[0].index == values[1].index && registers.constant(values[2])) {
      loop.overhead.push_back(index);
    }
  }
  unsigned changes = 0;
  for (const uint32_t which : {1U, 2U}) {
    const ptx::Value& value = body[*test].values[which];
    if (!is_register(value) || registers.constant(value)) continue;
    for (const uint32_t index : registers.definitions(value.index)) {
      if (!is_inside(index)) continue;
      if (++changes > 1 || std::ranges::count(loop.overhead, index) == 0) return std::nullopt;
      loop.counter = which;
      loop.bound = 3 - which;
      loop.step = registers.constant(body[index].values[2]).value_or(0);
      loop.steps_first = index < *test;
    }
  }
  return changes == 1 ? std::optional(loop) : std::nullopt;
}

}  // namespace heddle::profile::model
