// Integer and extended-precision arithmetic (manual, sections 9.7.1 and 9.7.2).
#include <llvm/Analysis/VectorUtils.h>

#include <cmath>

#include "jit/analysis/rewrite.h"
#include "jit/backend.h"
#include "jit/lower/lowering.h"

namespace heddle::jit {
namespace {

using llvm::Value;
using ptx::Modifier;
using ptx::Opcode;
namespace Intrinsic = llvm::Intrinsic;

// Vectors have no product of 128 bits, so it is made from four of 64.
Value* upper_product(const Lowering& l, Value* a, Value* b, bool is_signed) {
  const auto low = [&](Value* x) { return l.ir.CreateAnd(x, UINT32_MAX); };
  const auto high = [&](Value* x) { return l.ir.CreateLShr(x, 32); };
  Value* first = l.ir.CreateAdd(l.ir.CreateMul(high(a), low(b)), high(l.ir.CreateMul(low(a), low(b))));
  Value* second = l.ir.CreateAdd(l.ir.CreateMul(low(a), high(b)), low(first));
  Value* upper = l.ir.CreateAdd(l.ir.CreateMul(high(a), high(b)), l.ir.CreateAdd(high(first), high(second)));
  if (!is_signed) return upper;
  return l.ir.CreateSub(upper, l.ir.CreateAdd(l.ir.CreateAnd(l.ir.CreateAShr(a, 63), b),
                                              l.ir.CreateAnd(l.ir.CreateAShr(b, 63), a)));
}

Value* multiply(const Lowering& l) {
  if (l.has(Modifier::Lo)) return l.ir.CreateMul(l.source(1), l.source(2));
  const unsigned bits = Lowering::width_of(l.source(1));
  const bool is_signed = ptx::is_signed(l.instruction.type());
  if (bits == 64 && l.source(1)->getType()->isVectorTy())
    return upper_product(l, l.source(1), l.source(2), is_signed);
  Value* product =
      l.ir.CreateMul(l.resize(l.source(1), 2 * bits, is_signed), l.resize(l.source(2), 2 * bits, is_signed));
  return l.has(Modifier::Wide) ? product : l.resize(l.ir.CreateLShr(product, bits), bits);
}

// The `index`th field of that many bits in a word.
Value* field(const Lowering& l, Value* word, unsigned bits, unsigned index, bool is_signed) {
  Value* top = l.ir.CreateShl(word, 32 - bits * (index + 1));
  return is_signed ? l.ir.CreateAShr(top, 32 - bits) : l.ir.CreateLShr(top, 32 - bits);
}

Value* multiply_24(const Lowering& l) {
  const bool is_signed = ptx::is_signed(l.instruction.type());
  const unsigned bits = l.has(Modifier::Hi) ? 64 : 32;
  const auto factor = [&](size_t operand) {
    return l.resize(field(l, l.source(operand), 24, 0, is_signed), bits, is_signed);
  };
  return l.resize(l.ir.CreateLShr(l.ir.CreateMul(factor(1), factor(2)), l.has(Modifier::Hi) ? 16 : 0), 32);
}

Value* dot_product(const Lowering& l, unsigned ways) {
  const unsigned first = l.has(Modifier::Hi) ? 2 : 0;
  Value* sum = l.source(3);
  for (unsigned i = 0; i < ways; ++i) {
    sum = l.ir.CreateAdd(
        sum, l.ir.CreateMul(field(l, l.source(1), 32 / ways, i, ptx::is_signed(l.instruction.type(0))),
                            field(l, l.source(2), 8, first + i, ptx::is_signed(l.instruction.type(1)))));
  }
  return sum;
}

Value* spread_like(const Lowering& l, Value* like, Value* value) {
  const auto* lanes = llvm::dyn_cast<llvm::FixedVectorType>(like->getType());
  if (lanes == nullptr || value->getType()->isVectorTy()) return value;
  return l.ir.CreateVectorSplat(lanes->getNumElements(), value);
}

// Only AVX-512 converts vectors of doubles to 64-bit integers. Other hosts can take up to 52 bits from the
// mantissa, so they clear the lowest few.
Value* round_down_to_long(const Lowering& l, Value* x, int dropped_bits) {
  if (host_has_masks()) return l.ir.CreateFPToUI(x, x->getType()->getWithNewType(l.ir.getInt64Ty()));
  Value* scaled = l.ir.CreateFMul(x, Lowering::real(x, std::exp2(-dropped_bits)));
  Value* bias = Lowering::real(x, 0x1p52);
  Value* biased = l.ir.CreateFAdd(l.ir.CreateUnaryIntrinsic(Intrinsic::floor, scaled), bias);
  return l.ir.CreateShl(l.ir.CreateXor(l.as_bits(biased), l.as_bits(bias)), dropped_bits);
}

// With a reciprocal that errs downwards, one product finds the upper half of the quotient or more, and a
// second all but perhaps a last 1.
Value* divide_long(const Lowering& l, Value* a, Value* b) {
  const auto real = [&](Value* x) { return l.ir.CreateUIToFP(x, l.real_type(x, 64)); };
  Value* same = llvm::getSplatValue(b);
  Value* divisor = real(same != nullptr ? same : b);
  Value* reciprocal = spread_like(l, a, l.ir.CreateFDiv(Lowering::real(divisor, 1 - 0x1p-50), divisor));
  Value* quotient = Lowering::integer(a, 0);
  for (const int dropped_bits : {32, 0}) {
    Value* part = round_down_to_long(l, l.ir.CreateFMul(real(a), reciprocal), dropped_bits);
    quotient = l.ir.CreateAdd(quotient, part);
    a = l.ir.CreateSub(a, l.ir.CreateMul(part, b));
  }
  return l.ir.CreateAdd(quotient, l.resize(l.ir.CreateICmpUGE(a, b), 64));
}

Value* divide_long_signed(const Lowering& l, Value* a, Value* b) {
  const auto size = [&](Value* x) { return l.ir.CreateBinaryIntrinsic(Intrinsic::abs, x, l.ir.getFalse()); };
  Value* quotient = divide_long(l, size(a), size(b));
  return l.ir.CreateSelect(l.ir.CreateIsNeg(l.ir.CreateXor(a, b)), l.ir.CreateNeg(quotient), quotient);
}

// The divisor is neither zero nor, if signed, -1.
Value* divide_safely(const Lowering& l, Value* a, Value* b, bool is_signed) {
  const bool is_long = Lowering::width_of(a) == 64;
  if (!a->getType()->isVectorTy() || llvm::isa<llvm::Constant>(b) || (is_long && !host_can_permute())) {
    return is_signed ? l.ir.CreateSDiv(a, b) : l.ir.CreateUDiv(a, b);
  }
  if (is_long) return is_signed ? divide_long_signed(l, a, b) : divide_long(l, a, b);
  // Hosts have no vector integer division, but a quotient of doubles truncates to the exact result.
  const auto real = [&](Value* x) {
    return is_signed ? l.ir.CreateSIToFP(x, l.real_type(x, 64)) : l.ir.CreateUIToFP(x, l.real_type(x, 64));
  };
  Value* quotient = nullptr;
  if (Value* same = llvm::getSplatValue(b)) {
    // So does a product with a reciprocal that errs upwards, by much less than one part in 2^32.
    Value* reciprocal = l.ir.CreateFDiv(Lowering::real(real(same), 1 + 0x1p-40), real(same));
    quotient = l.ir.CreateFMul(real(a), spread_like(l, a, reciprocal));
  } else {
    quotient = l.ir.CreateFDiv(real(a), real(b));
  }
  return is_signed ? l.ir.CreateFPToSI(quotient, a->getType()) : l.ir.CreateFPToUI(quotient, a->getType());
}

// The card gives all ones for a division by zero, where the host would trap.
Value* divide(const Lowering& l) {
  Value* a = l.source(1);
  Value* same = llvm::getSplatValue(l.source(2));
  Value* b = same != nullptr ? same : l.source(2);
  const bool is_signed = ptx::is_signed(l.instruction.type());
  Value* by_zero = l.ir.CreateIsNull(b);
  Value* by_minus_one = is_signed ? l.ir.CreateICmpEQ(b, Lowering::integer(b, ~uint64_t{0}))
                                  : llvm::Constant::getNullValue(by_zero->getType());
  Value* divisor = l.ir.CreateSelect(l.ir.CreateOr(by_zero, by_minus_one), Lowering::integer(b, 1), b);
  Value* quotient = l.ir.CreateSelect(spread_like(l, a, by_minus_one), l.ir.CreateNeg(a),
                                      divide_safely(l, a, spread_like(l, a, divisor), is_signed));
  Value* result = l.instruction.opcode == Opcode::Div
                      ? quotient
                      : l.ir.CreateSub(a, l.ir.CreateMul(quotient, l.source(2)));
  return l.ir.CreateOr(result, spread_like(l, a, l.ir.CreateSExt(by_zero, b->getType())));
}

// The card has one flag for both: a subtraction adds the complement, and sets the flag if it does not borrow.
Value* add_with_carry(Lowering& l, Value* a, Value* b, bool subtracts) {
  const unsigned bits = Lowering::width_of(a);
  Value* carry = l.instruction.has_operand(kCarryIn) ? l.resize(l.source(kCarryIn), bits)
                                                     : Lowering::integer(a, subtracts ? 1 : 0);
  Value* partial = l.ir.CreateAdd(a, subtracts ? l.ir.CreateNot(b) : b);
  Value* sum = l.ir.CreateAdd(partial, carry);
  l.define(kCarryOut, l.ir.CreateOr(l.ir.CreateICmpULT(partial, a), l.ir.CreateICmpULT(sum, partial)));
  return sum;
}

Value* compute(Lowering& l) {
  const bool is_signed = ptx::is_signed(l.instruction.type());
  const auto binary = [&](Intrinsic::ID id) {
    return l.ir.CreateBinaryIntrinsic(id, l.source(1), l.source(2));
  };
  switch (l.instruction.opcode) {
    case Opcode::Add: return l.ir.CreateAdd(l.source(1), l.source(2));
    case Opcode::Sub: return l.ir.CreateSub(l.source(1), l.source(2));
    case Opcode::Mul: return multiply(l);
    case Opcode::Mad: return l.ir.CreateAdd(multiply(l), l.source(3));
    case Opcode::Mul24: return multiply_24(l);
    case Opcode::Mad24: return l.ir.CreateAdd(multiply_24(l), l.source(3));
    case Opcode::Dp4a: return dot_product(l, 4);
    case Opcode::Dp2a: return dot_product(l, 2);
    case Opcode::Div:
    case Opcode::Rem: return divide(l);
    case Opcode::Abs: return l.ir.CreateBinaryIntrinsic(Intrinsic::abs, l.source(1), l.ir.getFalse());
    case Opcode::Neg: return l.ir.CreateNeg(l.source(1));
    case Opcode::Min: return binary(is_signed ? Intrinsic::smin : Intrinsic::umin);
    case Opcode::Max: return binary(is_signed ? Intrinsic::smax : Intrinsic::umax);
    case Opcode::AddCarry:
    case Opcode::Addc: return add_with_carry(l, l.source(1), l.source(2), false);
    case Opcode::SubCarry:
    case Opcode::Subc: return add_with_carry(l, l.source(1), l.source(2), true);
    case Opcode::MadCarry:
    case Opcode::Madc: return add_with_carry(l, multiply(l), l.source(3), false);
    default: return nullptr;
  }
}

}  // namespace

bool lower_integer(Lowering& l) {
  Value* result = compute(l);
  if (result != nullptr) l.define(0, result);
  return result != nullptr;
}

}  // namespace heddle::jit
