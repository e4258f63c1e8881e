// The inline meaning of one arithmetic instruction, as LLVM IR. It is written once for any number of
// lanes: the same code computes a scalar base, a strip of a warp, or a mask of predicates.
#pragma once

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>

#include "ptx/instruction.h"

namespace heddle::jit {

using Builder = llvm::IRBuilder<llvm::InstSimplifyFolder>;

struct Lowering {
  using Escape = llvm::function_ref<void(llvm::Value* condition)>;

  Builder& ir;
  const ptx::Instruction& instruction;
  // One for each of the instruction's values, an integer of its type's width or a vector of them.
  // The sources come filled in.
  llvm::SmallVector<llvm::Value*, 8> values;
  // Whether anything will look at the bits of a result that is NaN.
  bool nan_bits_matter = true;
  // If there is other code to leave a rare case to, such as a NaN. Only for scalars.
  Escape escape_if = nullptr;
  // For isspacep: the shared address at which the block's own memory starts.
  llvm::Value* shared_window = nullptr;

  [[nodiscard]] bool has(ptx::Modifier modifier) const { return instruction.has(modifier); }
  [[nodiscard]] llvm::Value* source(size_t operand, size_t element = 0) const {
    return values[instruction.operands[operand].first + element];
  }
  // Takes floating-point values too. An operand that was left out is ignored.
  void define(size_t operand, llvm::Value* result, size_t element = 0);

  // A constant of the same type as `like`.
  static llvm::Value* integer(llvm::Value* like, uint64_t value);
  static llvm::Value* real(llvm::Value* like, double value);
  static unsigned width_of(llvm::Value* value) { return value->getType()->getScalarSizeInBits(); }

  // Truncates or extends an integer.
  llvm::Value* resize(llvm::Value* value, unsigned bits, bool is_signed = false) const;
  // Reinterprets between an integer and the IEEE type of the same width.
  llvm::Value* as_bits(llvm::Value* value) const;
  llvm::Value* as_real(llvm::Value* value) const;
  // The IEEE type of that width, with as many lanes as `like`.
  llvm::Type* real_type(llvm::Value* like, unsigned bits) const;
  // Converts to the nearest value of another IEEE type.
  llvm::Value* resize_real(llvm::Value* value, unsigned bits) const;

  llvm::Value* is_nan(llvm::Value* value) const { return ir.CreateFCmpUNO(value, value); }
  llvm::Value* magnitude(llvm::Value* value) const;
  llvm::Value* fused(llvm::Value* a, llvm::Value* b, llvm::Value* c) const;

  // Applies .ftz, which only ever concerns f32.
  llvm::Value* flush(llvm::Value* value) const;
  // A source as a floating-point value, after .ftz.
  [[nodiscard]] llvm::Value* real_source(size_t operand) const { return flush(as_real(source(operand))); }
  // Applies .ftz and .sat, and makes a NaN the card's own. The card flushes a result that would be tiny
  // if rounded with no limit on its exponent. Where that can differ, `twice` gives twice the result.
  llvm::Value* finish_real(llvm::Value* value, llvm::function_ref<llvm::Value*()> twice = nullptr) const;
};

// Sets the destinations. Throws Unsupported if no family has the instruction.
void lower_inline(Lowering& lowering);

// The families. Each returns false for an instruction that is not its own.
bool lower_move(Lowering& lowering);
bool lower_comparison(Lowering& lowering);
bool lower_conversion(Lowering& lowering);
bool lower_floating(Lowering& lowering);
bool lower_integer(Lowering& lowering);
bool lower_bits(Lowering& lowering);

// The approximate functions of f32.
llvm::Value* emit_exp2(const Lowering& lowering, llvm::Value* x);
llvm::Value* emit_log2(const Lowering& lowering, llvm::Value* x);
llvm::Value* emit_sine(const Lowering& lowering, llvm::Value* x, bool is_cosine);
llvm::Value* emit_tanh(const Lowering& lowering, llvm::Value* x);

}  // namespace heddle::jit
