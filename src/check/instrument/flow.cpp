#include "check/instrument/flow.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "jit/analysis/subject.h"

namespace heddle::check {
namespace {

using ptx::Opcode;
using ptx::ValueKind;

bool is_register_read(const ptx::Value& value) {
  return value.kind == ValueKind::Register && !value.is_destination;
}
bool is_register_write(const ptx::Value& value) {
  return value.kind == ValueKind::Register && value.is_destination;
}

bool is_same(const ptx::Value& a, const ptx::Value& b) {
  return a.kind == b.kind && a.index == b.index && a.bits == b.bits;
}

// Under -G, atomicCAS is a function that calls another.
bool calls_swap(const ptx::Module& module, const ptx::Instruction& call, unsigned depth = 0) {
  constexpr unsigned kDeepest = 2;
  if (call.opcode != Opcode::Call || call.operand(1)[0].kind != ValueKind::Function || depth == kDeepest)
    return false;
  return std::ranges::any_of(module.functions[call.operand(1)[0].index].body,
                             [&](const ptx::Instruction& each) {
                               return each.has(ptx::Modifier::Cas) || calls_swap(module, each, depth + 1);
                             });
}

}  // namespace

Flow::Flow(const ptx::Module& module, const ptx::Function& function)
    : module_(module),
      function_(function),
      readers_(function.registers.size()),
      is_constant_(function.registers.size()) {
  std::vector<unsigned> definitions(function.registers.size());
  for (uint32_t index = 0; index < function.body.size(); ++index) {
    const ptx::Instruction& instruction = function.body[index];
    if (instruction.guard) readers_[instruction.guard->index].push_back(index);
    for (const ptx::Value& value : instruction.values) {
      if (is_register_read(value)) readers_[value.index].push_back(index);
      if (is_register_write(value)) ++definitions[value.index];
      if (value.kind == ValueKind::Label && value.index <= index) loops_.push_back({value.index, index});
    }
  }
  for (const ptx::Instruction& instruction : function.body) {
    const auto is_fixed = [&](const ptx::Value& value) { return value.is_destination || is_constant(value); };
    const bool is_argument = instruction.opcode == Opcode::Ld && function.is_kernel &&
                             instruction.operand(1)[0].kind == ValueKind::Variable &&
                             std::ranges::count(function.parameters, instruction.operand(1)[0].index) != 0;
    const bool is_derived =
        instruction.opcode <= Opcode::Isspacep && std::ranges::all_of(instruction.values, is_fixed);
    for (const ptx::Value& value : instruction.values) {
      if (is_register_write(value))
        is_constant_[value.index] = (is_argument || is_derived) && definitions[value.index] == 1;
    }
  }
}

bool Flow::is_constant(const ptx::Value& value) const {
  return value.kind == ValueKind::Register ? is_constant_[value.index] : value.kind != ValueKind::Special;
}

bool Flow::is_guess(const ptx::Value& value, unsigned moves) const {
  constexpr unsigned kMostMoves = 6;
  if (value.kind != ValueKind::Register || moves > kMostMoves) return false;
  return std::ranges::any_of(readers_[value.index], [&](uint32_t index) {
    const ptx::Instruction& reader = function_.body[index];
    if (reader.opcode == Opcode::Mov) return is_guess(reader.values[0], moves + 1);
    if (reader.opcode == Opcode::St && reader.space() == ptx::Space::Param) {
      const auto call =
          std::find_if(function_.body.begin() + index, function_.body.end(),
                       [](const ptx::Instruction& each) { return each.opcode == Opcode::Call; });
      return call != function_.body.end() && call->operand(2).size() == 3 &&
             call->operand(2)[1].index == reader.values[0].index && calls_swap(module_, *call);
    }
    return reader.has(ptx::Modifier::Cas) && is_register_read(reader.operand(2)[0]) &&
           reader.operand(2)[0].index == value.index;
  });
}

bool Flow::ends_loop_around(uint32_t branch, uint32_t inside) const {
  const ptx::Instruction& jump = function_.body[branch];
  return std::ranges::any_of(loops_, [&](Loop loop) {
    if (std::min(branch, inside) < loop.first || std::max(branch, inside) > loop.last) return false;
    // A branch to the end of a loop may skip only a jump back.
    return jump.opcode != Opcode::Bra || jump.values[0].index <= loop.first ||
           jump.values[0].index > loop.last || branch + 1 == loop.last;
  });
}

// An atomic, a fence, a call or a barrier on the way to the store may be a lock, for which the load only
// spares the trouble.
bool Flow::starts_update(uint32_t load) const {
  const ptx::Instruction& first = function_.body[load];
  if (first.opcode != Opcode::Ld || !is_register_write(first.values[0])) return false;
  const auto is_compared = [&](const ptx::Value& value) {
    return std::ranges::any_of(readers_[first.values[0].index], [&](uint32_t index) {
      const ptx::Instruction& reader = function_.body[index];
      return reader.opcode == Opcode::Setp &&
             (is_same(reader.operand(2)[0], value) || is_same(reader.operand(3)[0], value));
    });
  };
  constexpr size_t kFarthest = 64;
  for (const ptx::Instruction& next :
       function_.body | std::views::drop(load + 1) | std::views::take(kFarthest)) {
    if (next.opcode == Opcode::Atom || next.opcode == Opcode::Fence || next.opcode == Opcode::Call ||
        next.opcode == Opcode::BarSync)
      return false;
    if (next.opcode == Opcode::St && is_same(jit::address_operand(next), jit::address_operand(first))) {
      const ptx::Value& stored = jit::data_operand(next)[0];
      return !is_constant(stored) && is_compared(stored);
    }
  }
  return false;
}

void Flow::follow_result(uint32_t instruction, Traits& traits) const {
  const bool is_shared = function_.body[instruction].space() == ptx::Space::Shared;
  std::set<uint32_t> reached = {instruction};
  for (std::vector<uint32_t> pending = {instruction}; !pending.empty();) {
    const ptx::Instruction& writer = function_.body[pending.back()];
    pending.pop_back();
    for (const ptx::Value& value : writer.values) {
      if (!is_register_write(value)) continue;
      for (const uint32_t index : readers_[value.index]) {
        traits.observes = true;
        const ptx::Instruction& reader = function_.body[index];
        if (reader.opcode == Opcode::Bra || reader.opcode == Opcode::Ret || reader.opcode == Opcode::Exit) {
          traits.steers = true;
          traits.polls |= ends_loop_around(index, instruction);
        } else if (reader.opcode == Opcode::St) {
          // Where it goes from a function's result, or from a block's own variable, cannot be followed.
          const bool is_returned = reader.space() == ptx::Space::Param && !function_.is_kernel;
          traits.steers |= is_returned || (reader.space() == ptx::Space::Shared && !is_shared);
          traits.polls |= is_returned && !traits.writes;
        } else if (reader.opcode != Opcode::Ld && reached.insert(index).second) {
          pending.push_back(index);
        }
      }
    }
  }
  if (traits.steers && !traits.polls && starts_update(instruction)) traits.steers = false;
}

}  // namespace heddle::check
