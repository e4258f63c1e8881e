#include "profile/model/machine/folding.h"

#include <algorithm>

namespace heddle::profile::model {
namespace {

using ptx::Instruction;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Type;
using ptx::ValueKind;

bool is_sum(const Instruction& instruction, unsigned bits) {
  return (instruction.opcode == Opcode::Add || instruction.opcode == Opcode::Sub) &&
         ptx::is_integer(instruction.type()) && ptx::bits_of(instruction.type()) == bits;
}

bool is_logic(const Instruction& instruction) {
  return instruction.opcode == Opcode::And || instruction.opcode == Opcode::Or ||
         instruction.opcode == Opcode::Xor;
}

class Folder {
 public:
  Folder(const ptx::Function& function, const Registers& registers)
      : function_(function), body_(function.body), registers_(registers), folds_(body_.size(), Fold::None) {}

  std::vector<Fold> run() && {
    for (uint32_t index = 0; index < body_.size(); ++index) {
      if (folds_[index] != Fold::None) continue;
      if (is_renaming(body_[index]) || is_offset(body_[index]) || joins_its_users(body_[index]))
        folds_[index] = Fold::Free;
    }
    return std::move(folds_);
  }

 private:
  // Moves, and what operands can express by themselves.
  [[nodiscard]] bool is_renaming(const Instruction& instruction) const {
    const Type type = instruction.type();
    switch (instruction.opcode) {
      case Opcode::Mov: return is_free_move(instruction);
      case Opcode::Cvta: return instruction.has(Modifier::To) || instruction.space() == ptx::Space::Global;
      case Opcode::Cvt: return is_free_conversion(instruction);
      case Opcode::Neg:
      case Opcode::Abs: return ptx::is_float(type);
      case Opcode::Not: return type == Type::Pred;
      case Opcode::Shl:
      case Opcode::Shr:
        return ptx::bits_of(type) == 64 && !ptx::is_signed(type) &&
               registers_.constant(instruction.values[2]) == 32;
      case Opcode::Ld:
      case Opcode::St:
        return instruction.space() == ptx::Space::Param && !reads_kernel_parameter(function_, instruction);
      case Opcode::BarWarpSync:
      case Opcode::CreatePolicy: return true;
      default: return false;
    }
  }

  [[nodiscard]] bool is_free_move(const Instruction& move) const {
    const ptx::Value& target = move.values[0];
    const ptx::Value& source = move.values.back();
    if (!is_register(target)) return true;
    if (move.values.size() > 2) return source.kind != ValueKind::Register || !packs_halves(move);
    if (source.kind == ValueKind::Immediate) return registers_.definition(target).has_value();
    if (!is_register(source)) return false;
    // A loaded value that a loop carries is copied, and the copy waits for it.
    const auto is_load = [&](uint32_t index) { return body_[index].opcode == Opcode::Ld; };
    return registers_.definition(target) ||
           std::ranges::none_of(registers_.definitions(source.index), is_load);
  }

  static bool packs_halves(const Instruction& move) {
    return !move.values[1].is_destination && ptx::bits_of(move.values[1].type) < 32;
  }

  static bool is_free_conversion(const Instruction& conversion) {
    const Type to = conversion.type(0);
    const Type from = conversion.type(1);
    if (ptx::is_float(to) || ptx::is_float(from)) {
      return to == from && !conversion.has_any({Modifier::Rni, Modifier::Rzi, Modifier::Rmi, Modifier::Rpi});
    }
    if (conversion.has(Modifier::Sat)) return false;
    return ptx::bits_of(to) <= ptx::bits_of(from) || !ptx::is_signed(from);
  }

  // A constant that is added to what serves only as addresses.
  [[nodiscard]] bool is_offset(const Instruction& instruction) const {
    if (instruction.opcode != Opcode::Add || !registers_.constant(instruction.values[2])) return false;
    const ptx::Value& result = instruction.values[0];
    return registers_.definition(result) &&
           std::ranges::all_of(registers_.uses(result.index), [&](uint32_t use) {
             return std::ranges::any_of(body_[use].operands, [&](const ptx::Operand& operand) {
               return operand.is_address && is_register(body_[use].values[operand.first]) &&
                      body_[use].values[operand.first].index == result.index;
             });
           });
  }

  // IMAD, IMAD.WIDE, LEA, IADD3, LOP3, and comparisons that combine with a predicate.
  bool joins_its_users(const Instruction& instruction) {
    if (instruction.values.empty() || !instruction.values[0].is_destination || instruction.guard ||
        !registers_.definition(instruction.values[0])) {
      return false;
    }
    const std::vector<uint32_t>& users = registers_.uses(instruction.values[0].index);
    const bool is_only_use = users.size() == 1 && is_straight(&instruction - body_.data(), users[0]);
    const auto join = [&](Fold as, const auto& accepts) {
      const auto is_open = [&](uint32_t user) { return folds_[user] == Fold::None && accepts(body_[user]); };
      if (!std::ranges::all_of(users, is_open)) return false;
      for (const uint32_t user : users) folds_[user] = as;
      return true;
    };
    const unsigned bits = ptx::bits_of(instruction.values[0].type);
    const auto adds = [&](const Instruction& user) { return is_sum(user, bits); };
    const bool is_integer = ptx::is_integer(instruction.type());
    switch (instruction.opcode) {
      case Opcode::Mul:
        if (!is_integer || instruction.has(Modifier::Hi)) return false;
        if (instruction.has(Modifier::Wide) && bits == 64) return join(Fold::WideMultiply, adds);
        return bits == 32 && is_only_use && join(Fold::Absorbs, adds);
      case Opcode::Shl: return registers_.constant(instruction.values[2]) && join(Fold::Absorbs, adds);
      case Opcode::Add:
      case Opcode::Sub:
      case Opcode::Neg: return is_integer && is_only_use && join(Fold::Absorbs, adds);
      case Opcode::And:
      case Opcode::Or:
      case Opcode::Xor:
      case Opcode::Not: return is_only_use && join(Fold::Absorbs, is_logic);
      case Opcode::Setp:
        if (is_only_use) join(Fold::Free, is_logic);
        return false;
      default: return false;
    }
  }

  // Whether the second comes soon after the first, with no branch between them.
  [[nodiscard]] bool is_straight(uint32_t first, uint32_t second) const {
    constexpr uint32_t kReach = 64;
    return first < second && second - first < kReach &&
           std::none_of(
               &body_[first], &body_[second],
               [](const Instruction& between) { return between.opcode == Opcode::Bra; });
  }

  const ptx::Function& function_;
  const std::vector<Instruction>& body_;
  const Registers& registers_;
  std::vector<Fold> folds_;
};

}  // namespace

std::vector<Fold> find_folds(const ptx::Function& function, const Registers& registers) {
  return Folder(function, registers).run();
}

bool reads_kernel_parameter(const ptx::Function& function, const Instruction& instruction) {
  if (!function.is_kernel || instruction.opcode != Opcode::Ld || instruction.space() != ptx::Space::Param)
    return false;
  const ptx::Value& address = instruction.operand(1)[0];
  return is_register(address) || std::ranges::count(function.parameters, address.index) > 0;
}

}  // namespace heddle::profile::model
