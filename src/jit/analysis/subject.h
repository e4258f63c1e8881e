// One function to compile, with all that its code is specialised on.
#pragma once

#include <cstdint>
#include <optional>

#include "device/access.h"
#include "device/geometry.h"
#include "jit/analysis/layout.h"
#include "jit/analysis/shape.h"

namespace heddle::jit {

// A function's local memory starts on such a boundary.
inline constexpr uint32_t kLocalBaseAlignment = 16;

// The address of a variable or function is a constant added to one of these.
struct SymbolAddress {
  enum class Base : uint8_t { Zero, SharedWindow, LocalBase, Table };

  Base base = Base::Zero;
  uint32_t entry = 0;  // of BlockState::symbols
  uint64_t offset = 0;
  uint32_t base_alignment = 1;
};

struct Subject {
  const ptx::Module& module;
  const ptx::Function& function;  // rewritten
  const KernelLayout& kernel;
  const LocalLayout& locals;
  device::Dim3 block;
  bool clustered = false;
  bool is_instrumented = false;
  // The function's, and then any that planning has added.
  std::vector<ptx::Type> registers = function.registers;

  uint32_t add_register(ptx::Type type) {
    registers.push_back(type);
    return registers.size() - 1;
  }

  // How many rows of the block a warp has, if it has a few whole ones; otherwise 1.
  [[nodiscard]] unsigned rows() const {
    const bool has_rows = (block.x == 8 || block.x == 16) && block.volume() > block.x;
    return has_rows ? device::kWarpSize / block.x : 1;
  }
  [[nodiscard]] unsigned row_lanes() const { return device::kWarpSize / rows(); }

  // 1 for a predicate. Narrow registers are kept in 32 bits, of which the upper ones mean nothing.
  [[nodiscard]] unsigned register_bits(uint32_t reg) const { return kept_bits(registers[reg]); }
  static constexpr unsigned kept_bits(ptx::Type type) {
    return type == ptx::Type::Pred ? 1 : std::max(ptx::bits_of(type), 32U);
  }

  [[nodiscard]] SymbolAddress address_of(const ptx::Value& symbol) const;
  // Where a load or store goes. A function's parameters and a call's arguments are in local memory.
  [[nodiscard]] device::Space space_of(const ptx::Instruction& access) const;
};

inline bool is_access(const ptx::Instruction& instruction) {
  using enum ptx::Opcode;
  const ptx::Opcode opcode = instruction.opcode;
  return opcode == Ld || opcode == St || opcode == Atom || opcode == Red;
}

// Of any of those.
inline const ptx::Value& address_operand(const ptx::Instruction& access) {
  return access.operand(access.opcode == ptx::Opcode::Ld || access.opcode == ptx::Opcode::Atom ? 1 : 0)[0];
}

// What a load writes, or what any other access brings.
inline std::span<const ptx::Value> data_operand(const ptx::Instruction& access) {
  if (access.opcode == ptx::Opcode::Atom) return access.operand(2);
  return access.operand(access.opcode == ptx::Opcode::Ld ? 0 : 1);
}

}  // namespace heddle::jit
