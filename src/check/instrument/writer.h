// Writes the few PTX instructions that taints are computed with.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ptx/module.h"

namespace heddle::check {

class Writer {
 public:
  explicit Writer(ptx::Function& function) : function_(function) {}

  std::vector<ptx::Instruction> body;
  const ptx::Instruction* at = nullptr;  // whose source line the instructions get

  static ptx::Value constant(uint32_t bits) {
    return {.kind = ptx::ValueKind::Immediate, .type = ptx::Type::U32, .bits = bits};
  }
  static bool is_zero(const ptx::Value& value) {
    return value.kind == ptx::ValueKind::Immediate && value.bits == 0;
  }
  ptx::Value new_word();

  // Each works on 32-bit words, and writes nothing where a constant zero decides the result.
  ptx::Value max(const ptx::Value& a, const ptx::Value& b);
  ptx::Value min(const ptx::Value& a, const ptx::Value& b);
  ptx::Value bit_or(const ptx::Value& a, const ptx::Value& b);
  ptx::Value bit_and(const ptx::Value& a, uint32_t mask);
  ptx::Value negate(const ptx::Value& a);
  ptx::Value shift_left(const ptx::Value& a, const ptx::Value& count);
  ptx::Value shift_right(const ptx::Value& a, const ptx::Value& count);
  ptx::Value select(const ptx::Value& condition, const ptx::Value& a, const ptx::Value& b);

  // These give predicates. The first takes an integer of any width.
  ptx::Value is_nonzero(const ptx::Value& value);
  ptx::Value is_at_least(const ptx::Value& a, uint32_t bound);
  ptx::Value both(const ptx::Value& a, const ptx::Value& b);

  void move(const ptx::Value& to, const ptx::Value& from, const std::optional<ptx::Value>& guard);

 private:
  ptx::Value add(ptx::Opcode opcode, const ptx::Mnemonic& mnemonic, ptx::Type result,
                 std::vector<ptx::Value> sources);

  ptx::Function& function_;
};

}  // namespace heddle::check
