// What ptxas can tell of a function's registers, whatever path is taken.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "jit/analysis/layout.h"
#include "ptx/module.h"

namespace heddle::profile::model {

// The lowest `count` bits of a number, up to the four that decide the alignment of a vector.
struct LowBits {
  static constexpr unsigned kMost = 4;

  unsigned count = 0;
  unsigned value = 0;

  bool operator==(const LowBits&) const = default;
};

inline bool is_register(const ptx::Value& value) { return value.kind == ptx::ValueKind::Register; }

// Calls visit(value) for each register that an instruction reads, its guard aside.
void for_each_source(const ptx::Instruction& instruction, const auto& visit) {
  for (const ptx::Value& value : instruction.values) {
    if (is_register(value) && !value.is_destination) visit(value);
  }
}

void for_each_result(const ptx::Instruction& instruction, const auto& visit) {
  for (const ptx::Value& value : instruction.values) {
    if (is_register(value) && value.is_destination) visit(value);
  }
}

class Registers {
 public:
  Registers(const ptx::Function& function, const jit::KernelLayout& layout);

  // Instructions, in rising order.
  [[nodiscard]] const std::vector<uint32_t>& definitions(uint32_t reg) const {
    return facts_[reg].definitions;
  }
  [[nodiscard]] const std::vector<uint32_t>& uses(uint32_t reg) const { return facts_[reg].uses; }
  // The instruction that defines a value, if it is a register with exactly one.
  [[nodiscard]] std::optional<uint32_t> definition(const ptx::Value& value) const;

  [[nodiscard]] std::optional<uint64_t> constant(const ptx::Value& value) const;
  // Whether all the lanes that compute it together get the same.
  [[nodiscard]] bool is_uniform(const ptx::Value& value) const;
  // Without the offset of an address.
  [[nodiscard]] LowBits low_bits(const ptx::Value& value) const;
  // What it takes of a thread's registers. Uniform values and predicates have files of their own.
  [[nodiscard]] unsigned words(uint32_t reg) const;

 private:
  struct Facts {
    std::vector<uint32_t> definitions, uses;
    bool is_uniform = true;
    std::optional<LowBits> low_bits;  // empty until a definition has been seen
  };

  bool refine(const ptx::Instruction& instruction);
  [[nodiscard]] LowBits evaluate(const ptx::Instruction& instruction) const;

  const ptx::Function& function_;
  const jit::KernelLayout& layout_;
  std::vector<Facts> facts_;
};

}  // namespace heddle::profile::model
