// Floating-point arithmetic (manual, sections 9.7.3 and 9.7.4).
#include <llvm/IR/PatternMatch.h>

#include "jit/lower/avx512.h"

namespace heddle::jit {
namespace {

namespace pm = llvm::PatternMatch;
using llvm::Value;
using ptx::Modifier;
using ptx::Opcode;

// Every sum and product is a * b + c to these functions, with nulls for what it lacks.
struct Terms {
  Value* a;
  Value* b;
  Value* c;
};

template <class Read>
Terms terms_of(const Lowering& l, Read read) {
  switch (l.instruction.opcode) {
    case Opcode::Add: return {read(1), nullptr, read(2)};
    case Opcode::Sub: return {read(1), nullptr, l.ir.CreateFNeg(read(2))};
    case Opcode::Mul: return {read(1), read(2), nullptr};
    default: return {read(1), read(2), read(3)};
  }
}

Value* round_to_nearest(const Lowering& l, const Terms& t) {
  // A subtraction keeps the sign of a NaN, which a negation does not.
  if (Value* subtrahend = nullptr; t.b == nullptr && pm::match(t.c, pm::m_FNeg(pm::m_Value(subtrahend))))
    return l.ir.CreateFSub(t.a, subtrahend);
  if (t.b == nullptr) return l.ir.CreateFAdd(t.a, t.c);
  return t.c == nullptr ? l.ir.CreateFMul(t.a, t.b) : l.fused(t.a, t.b, t.c);
}

// What `nearest`, an f32, lacks of the exact result: in doubles, and right at least in its sign. The
// product is exact there, and so is the larger term less `nearest`.
Value* rounding_error(const Lowering& l, const Terms& t, Value* nearest) {
  Value* product = l.resize_real(t.a, 64);
  if (t.b != nullptr) product = l.ir.CreateFMul(product, l.resize_real(t.b, 64));
  Value* rounded = l.resize_real(nearest, 64);
  if (t.c == nullptr) return l.ir.CreateFSub(product, rounded);
  Value* addend = l.resize_real(t.c, 64);
  Value* product_leads = l.ir.CreateFCmpOGE(l.magnitude(product), l.magnitude(addend));
  return l.ir.CreateFAdd(l.ir.CreateFSub(l.ir.CreateSelect(product_leads, product, addend), rounded),
                         l.ir.CreateSelect(product_leads, addend, product));
}

// Whether a saturated factor keeps the product under half of the addend, and cannot make it underflow.
// That is how the math library takes the floor of an exponent.
bool addend_dominates(const Terms& t) {
  const llvm::APFloat* b = nullptr;
  const llvm::APFloat* c = nullptr;
  return t.b != nullptr && t.c != nullptr &&
         pm::match(t.a, pm::m_OrdFMin(pm::m_OrdFMax(pm::m_Value(), pm::m_AnyZeroFP()), pm::m_FPOne())) &&
         pm::match(t.b, pm::m_APFloat(b)) && pm::match(t.c, pm::m_APFloat(c)) &&
         std::abs(c->convertToFloat()) <= 0x1p126F && std::abs(b->convertToFloat()) >= 1 &&
         2 * std::abs(b->convertToFloat()) <= std::abs(c->convertToFloat());
}

// Steps down from the nearest f32 where that is too high. The other directions follow by symmetry.
Value* round_down(const Lowering& l, Terms t) {
  const auto negated = [&](Value* value) { return value == nullptr ? nullptr : l.ir.CreateFNeg(value); };
  // An exact zero is negative when rounding down, which is what the opposite of the opposite sum gives.
  Value* opposite = l.as_bits(round_to_nearest(l, {negated(t.a), t.b, negated(t.c)}));
  Value* bits = l.ir.CreateXor(opposite, 0x80000000);
  // The difference of two numbers within a factor of two is exact.
  Value* error = addend_dominates(t) ? l.fused(t.a, t.b, l.ir.CreateFSub(t.c, l.as_real(bits)))
                                     : rounding_error(l, t, l.as_real(bits));
  Value* step = l.ir.CreateOr(l.ir.CreateAShr(opposite, 31), 1);
  return l.as_real(l.ir.CreateSelect(l.ir.CreateFCmpOLT(error, Lowering::real(error, 0)),
                                     l.ir.CreateAdd(bits, step), bits));
}

Value* round_up(const Lowering& l, const Terms& t) {
  return l.ir.CreateFNeg(
      round_down(l, {l.ir.CreateFNeg(t.a), t.b, t.c == nullptr ? nullptr : l.ir.CreateFNeg(t.c)}));
}

Value* round_toward_zero(const Lowering& l, const Terms& t) {
  Value* nearest = round_to_nearest(l, t);
  Value* error = rounding_error(l, t, nearest);
  Value* outward_error = l.ir.CreateFMul(error, l.resize_real(nearest, 64));
  Value* overshot = l.ir.CreateFCmpOLT(outward_error, Lowering::real(error, 0));
  return l.as_real(l.ir.CreateAdd(l.as_bits(nearest), l.resize(overshot, 32, true)));
}

Value* round(const Lowering& l, const Terms& t) {
  if (!l.instruction.has_any({Modifier::Rm, Modifier::Rp, Modifier::Rz})) return round_to_nearest(l, t);
  if (avx512::suits(t.a)) return avx512::round_directed(l, t.a, t.b, t.c);
  if (l.has(Modifier::Rm)) return round_down(l, t);
  return l.has(Modifier::Rp) ? round_up(l, t) : round_toward_zero(l, t);
}

Value* doubled(const Lowering& l, Value* x) { return x == nullptr ? nullptr : l.ir.CreateFAdd(x, x); }

// One f16 result, computed in f32. That is exact enough for a sum or a product. A fused one is rounded
// to odd there, so that the second rounding does no harm.
Value* half_arithmetic(const Lowering& l, unsigned shift) {
  const Terms t = terms_of(l, [&](size_t operand) {
    return l.resize_real(l.as_real(l.resize(l.ir.CreateLShr(l.source(operand), shift), 16)), 32);
  });
  Value* result = round_to_nearest(l, t);
  if (t.b != nullptr && t.c != nullptr) {
    Value* product = l.ir.CreateFMul(t.a, t.b);
    Value* part = l.ir.CreateFSub(result, product);
    Value* error =
        l.ir.CreateFAdd(l.ir.CreateFSub(product, l.ir.CreateFSub(result, part)), l.ir.CreateFSub(t.c, part));
    Value* bits = l.as_bits(result);
    Value* odd =
        l.ir.CreateOr(l.ir.CreateAdd(bits, l.ir.CreateAShr(l.ir.CreateXor(bits, l.as_bits(error)), 31)), 1);
    result = l.as_real(l.ir.CreateSelect(l.ir.CreateFCmpONE(error, Lowering::real(error, 0)), odd, bits));
  }
  return l.as_bits(l.resize_real(l.finish_real(result), 16));
}

Value* arithmetic(const Lowering& l) {
  if (l.instruction.type() == ptx::Type::F16) return half_arithmetic(l, 0);
  if (l.instruction.type() == ptx::Type::F16x2) {
    return l.ir.CreateOr(l.resize(half_arithmetic(l, 0), 32),
                         l.ir.CreateShl(l.resize(half_arithmetic(l, 16), 32), 16));
  }
  const Terms t = terms_of(l, [&](size_t operand) { return l.real_source(operand); });
  // A tiny sum is exact.
  if (t.b == nullptr) return l.finish_real(round(l, t));
  // Then the result is neither tiny nor NaN.
  if (addend_dominates(t) && !l.has(Modifier::Sat)) return round(l, t);
  return l.finish_real(round(l, t), [&] { return round(l, {doubled(l, t.a), t.b, doubled(l, t.c)}); });
}

Value* divide(const Lowering& l) {
  Value* a = l.real_source(1);
  Value* b = l.real_source(2);
  if (l.has(Modifier::Rn))
    return l.finish_real(l.ir.CreateFDiv(a, b), [&] { return l.ir.CreateFDiv(doubled(l, a), b); });
  if (l.has(Modifier::Full)) return l.finish_real(l.ir.CreateFDiv(a, b));
  // The card multiplies by a reciprocal, which is zero for so large a divisor: it acts as infinity.
  Value* is_huge = l.ir.CreateFCmpOGT(l.magnitude(b), Lowering::real(b, 0x1p126));
  return l.finish_real(l.ir.CreateFDiv(a, l.ir.CreateSelect(is_huge, l.ir.CreateFMul(b, l.magnitude(b)), b)));
}

// A NaN loses to a number unless .NaN is given, and -0 is less than +0.
Value* extreme(const Lowering& l, bool is_min) {
  Value* a = l.real_source(1);
  Value* b = l.real_source(2);
  if (avx512::suits(a) && !l.has(Modifier::NaN)) return avx512::extreme(l, a, b, is_min);
  const auto beats = [&](Value* x, Value* y) {
    return is_min ? l.ir.CreateFCmpOLT(x, y) : l.ir.CreateFCmpOGT(x, y);
  };
  const auto break_tie = [&](Value* x, Value* y) {
    return l.as_real(is_min ? l.ir.CreateOr(l.as_bits(x), l.as_bits(y))
                            : l.ir.CreateAnd(l.as_bits(x), l.as_bits(y)));
  };
  if (l.escape_if) {
    l.escape_if(l.ir.CreateFCmpUNO(a, b));
    return break_tie(l.ir.CreateSelect(beats(a, b), a, b), l.ir.CreateSelect(beats(b, a), b, a));
  }
  Value* a_wins = l.ir.CreateOr(beats(a, b), l.is_nan(l.has(Modifier::NaN) ? a : b));
  return l.ir.CreateSelect(l.ir.CreateFCmpOEQ(a, b), break_tie(a, b), l.ir.CreateSelect(a_wins, a, b));
}

// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 see and make only the upper word.
Value* in_upper_word(const Lowering& l) {
  const auto upper = [&](Value* bits) {
    Value* is_tiny = l.ir.CreateIsNull(l.ir.CreateAnd(bits, 0x7ff0000000000000));
    return l.ir.CreateAnd(bits, l.ir.CreateSelect(is_tiny, Lowering::integer(bits, uint64_t{1} << 63),
                                                  Lowering::integer(bits, 0xffffffff00000000)));
  };
  Value* x = l.as_real(upper(l.source(1)));
  if (l.instruction.opcode == Opcode::Rsqrt) x = l.ir.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, x);
  Value* result = l.ir.CreateFDiv(Lowering::real(x, 1), x);
  return l.ir.CreateSelect(l.is_nan(result), Lowering::integer(l.source(1), 0x7fffffff00000000),
                           upper(l.as_bits(result)));
}

Value* compute(const Lowering& l) {
  const auto reciprocal = [&](Value* value) { return l.ir.CreateFDiv(Lowering::real(value, 1), value); };
  const auto root = [&] { return l.ir.CreateUnaryIntrinsic(llvm::Intrinsic::sqrt, l.real_source(1)); };
  switch (l.instruction.opcode) {
    case Opcode::Rcp: return reciprocal(l.real_source(1));
    case Opcode::Sqrt: return root();
    case Opcode::Rsqrt: return reciprocal(root());
    case Opcode::Ex2: return emit_exp2(l, l.as_real(l.source(1)));
    case Opcode::Lg2: return emit_log2(l, l.real_source(1));
    case Opcode::Sin: return emit_sine(l, l.real_source(1), false);
    case Opcode::Cos: return emit_sine(l, l.real_source(1), true);
    case Opcode::Tanh: return emit_tanh(l, l.real_source(1));
    case Opcode::Abs: return l.magnitude(l.real_source(1));
    case Opcode::Neg: return l.ir.CreateFNeg(l.real_source(1));
    case Opcode::Min: return extreme(l, true);
    case Opcode::Max: return extreme(l, false);
    default: return nullptr;
  }
}

}  // namespace

bool lower_floating(Lowering& l) {
  if (!ptx::is_float(l.instruction.type())) return false;
  const Opcode opcode = l.instruction.opcode;
  if (opcode == Opcode::Add || opcode == Opcode::Sub || opcode == Opcode::Mul || opcode == Opcode::Fma) {
    l.define(0, arithmetic(l));
  } else if (opcode == Opcode::Div) {
    l.define(0, divide(l));
  } else if (l.instruction.type() == ptx::Type::F64 && l.has(Modifier::Approx) && l.has(Modifier::Ftz)) {
    l.define(0, in_upper_word(l));
  } else if (opcode == Opcode::Copysign) {
    l.define(0, l.ir.CreateCopySign(l.real_source(2), l.real_source(1)));
  } else if (Value* result = compute(l)) {
    if (l.escape_if && (opcode == Opcode::Min || opcode == Opcode::Max))
      l.nan_bits_matter = false;  // it has none
    l.define(0, l.finish_real(result));
  } else {
    return false;
  }
  return true;
}

}  // namespace heddle::jit
