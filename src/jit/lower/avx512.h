// Instructions of AVX-512 that each take the place of a long portable sequence, with the same result.
#pragma once

#include "jit/lower/lowering.h"

namespace heddle::jit::avx512 {

// Whether the functions below take the value: it is f32, and fills vectors that the host has.
bool suits(llvm::Value* value);

// a * b + c, rounded as the instruction says, which must not be to nearest. Either `b` or `c` may be null.
llvm::Value* round_directed(const Lowering& l, llvm::Value* a, llvm::Value* b, llvm::Value* c);
// What x has beyond the nearest integer. That is 0 for an infinity.
llvm::Value* fraction(const Lowering& l, llvm::Value* x);
// x * 2^exponent, where that is a whole number or an infinity.
llvm::Value* scale(const Lowering& l, llvm::Value* x, llvm::Value* exponent);
// A NaN loses to a number, and -0 is less than +0.
llvm::Value* extreme(const Lowering& l, llvm::Value* a, llvm::Value* b, bool is_min);
llvm::Value* replace_nans(const Lowering& l, llvm::Value* x, llvm::Value* replacement);

}  // namespace heddle::jit::avx512
