#include "check/instrument/provenance.h"

#include <algorithm>
#include <iterator>
#include <set>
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

// Callers go first. A function that is recursive, or may be called through a pointer, gets no turn or no
// sources.
Arguments::Arguments(const ptx::Module& module, const jit::KernelLayout& kernel) {
  std::map<uint32_t, std::multiset<uint32_t>> callers;
  for (const uint32_t index : kernel.functions) {
    callers[index];
    for (const ptx::Instruction& call : module.functions[index].body) {
      if (call.opcode != Opcode::Call) continue;
      if (call.operand(1)[0].kind != ValueKind::Function) return;
      callers[call.operand(1)[0].index].insert(index);
    }
  }
  const auto is_ready = [](const auto& entry) { return entry.second.empty(); };
  for (auto next = callers.begin(); (next = std::ranges::find_if(callers, is_ready)) != callers.end();) {
    const uint32_t index = callers.extract(next).key();
    note_calls(module, module.functions[index]);
    for (auto& [callee, waiting_for] : callers) waiting_for.erase(index);
  }
  for (const auto& [index, waiting_for] : callers) {
    std::erase_if(passed_, [&](const auto& entry) {
      return std::ranges::count(module.functions[index].parameters, entry.first.variable) != 0;
    });
  }
}

void Arguments::note_calls(const ptx::Module& module, const ptx::Function& caller) {
  const Provenance provenance(module, caller, *this);
  std::map<uint32_t, Sources> stored;  // at the start of each argument
  for (const ptx::Instruction& instruction : caller.body) {
    const std::vector<ptx::Value>& values = instruction.values;
    if (instruction.opcode == Opcode::St && values[0].kind == ValueKind::Variable && values[0].bits == 0)
      stored[values[0].index] = provenance.of(values[1]);
    if (instruction.opcode != Opcode::Call) continue;
    const std::vector<uint32_t>& parameters = module.functions[instruction.operand(1)[0].index].parameters;
    const auto arguments = instruction.operand(2);
    for (size_t i = 0; i < std::min(parameters.size(), arguments.size()); ++i) {
      const Sources given =
          arguments[i].kind == ValueKind::Variable ? stored[arguments[i].index] : provenance.of(arguments[i]);
      Sources& all = passed_.try_emplace({parameters[i], 0}, given).first->second;
      all = either(all, given).value_or(Sources{});
    }
  }
}

Sources Arguments::of(Source parameter) const {
  const auto found = passed_.find(parameter);
  return found != passed_.end() ? found->second : Sources{};
}

Provenance::Provenance(const ptx::Module& module, const ptx::Function& function, const Arguments& arguments)
    : module_(module),
      passed_(arguments),
      registers_(function.registers.size()),
      arguments_(function.registers.size()) {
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
    case Opcode::Ld: {
      const ptx::Value& address = instruction.operand(1)[0];
      const bool is_named = address.kind == ValueKind::Variable && instruction.operands[0].count == 1;
      return is_named ? passed_.of({address.index, static_cast<uint32_t>(address.bits)}) : Sources{};
    }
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
