// Passes that turn a PTX function into another, with fewer special cases or with the card's own
// arithmetic. An instruction keeps its index, and so its source line.
#pragma once

#include "ptx/module.h"

namespace heddle::jit {

// Runs the passes below, in order.
ptx::Function rewrite(const ptx::Module& module, const ptx::Function& function);

// Fuses multiplies with adds wherever ptxas does. The Fma that results may have negated sources.
void contract_multiplies(ptx::Function& function);
// Sends to `_` the results that nothing reads, which spares operations from writing them.
void discard_unread_results(ptx::Function& function);
// Makes the carry flag a predicate register: operand kCarryIn is read, and kCarryOut is written.
void expose_carry(ptx::Function& function);
// Replaces each brx.idx with a tree of comparisons.
void expand_jump_tables(ptx::Function& function);

inline constexpr size_t kCarryIn = 4;
inline constexpr size_t kCarryOut = 5;

ptx::Value new_register(ptx::Function& function, ptx::Type type);
// Gives an instruction one operand for each value.
void set_operands(ptx::Instruction& instruction, std::vector<ptx::Value> values);
ptx::Value written(ptx::Value value);
// A move of all that is kept of a register of that type.
ptx::Instruction make_copy(uint32_t to, uint32_t from, ptx::Type type);

}  // namespace heddle::jit
