// The functions that the card approximates, within the manual's bounds. Each is a polynomial in a reduced
// argument, and gives the same bits on every host.
#include <array>
#include <cmath>
#include <numbers>

#include "jit/lower/avx512.h"

namespace heddle::jit {
namespace {

using llvm::Value;

template <class Coefficient>
Value* power_series(const Lowering& l, Value* x, int degree, Coefficient coefficient) {
  Value* sum = Lowering::real(x, coefficient(degree));
  for (int power = degree - 1; power >= 0; --power)
    sum = l.fused(sum, x, Lowering::real(x, coefficient(power)));
  return sum;
}

// Adding this leaves the nearest integer in the low bits.
constexpr double kRounder = 0x1.8p23;

// It keeps a NaN.
Value* clamp(const Lowering& l, Value* x, double limit) {
  x = l.ir.CreateSelect(l.ir.CreateFCmpOGT(Lowering::real(x, -limit), x), Lowering::real(x, -limit), x);
  return l.ir.CreateSelect(l.ir.CreateFCmpOLT(Lowering::real(x, limit), x), Lowering::real(x, limit), x);
}

// For x from -1/2 to 1/2. The coefficients make the greatest relative error least.
Value* exp2_of_fraction(const Lowering& l, Value* x) {
  constexpr std::array kCoefficients{1.0,           0x1.62e43p-1,   0x1.ebfbdcp-3, 0x1.c6aee8p-5,
                                     0x1.3b2d4cp-7, 0x1.5f3e54p-10, 0x1.41fbbcp-13};
  return power_series(l, x, kCoefficients.size() - 1, [&](int power) { return kCoefficients[power]; });
}

}  // namespace

Value* emit_exp2(const Lowering& l, Value* x) {
  if (avx512::suits(x)) {
    Value* fraction = avx512::fraction(l, x);
    return avx512::scale(l, exp2_of_fraction(l, fraction), l.ir.CreateFSub(x, fraction));
  }
  x = clamp(l, x, 160);  // past which the result is zero or infinite anyway
  Value* rounder = Lowering::real(x, kRounder);
  Value* shifted = l.ir.CreateFAdd(x, rounder);
  Value* result = exp2_of_fraction(l, l.ir.CreateFSub(x, l.ir.CreateFSub(shifted, rounder)));
  // Scaling in two halves reaches the subnormals and infinity.
  Value* exponent = l.ir.CreateSub(l.as_bits(shifted), l.as_bits(rounder));
  Value* half = l.ir.CreateAShr(exponent, 1);
  for (Value* part : {half, l.ir.CreateSub(exponent, half)}) {
    result = l.ir.CreateFMul(
        result, l.as_real(l.ir.CreateShl(l.ir.CreateAdd(part, Lowering::integer(part, 127)), 23)));
  }
  return result;
}

Value* emit_log2(const Lowering& l, Value* x) {
  constexpr uint64_t kRootOfHalf = 0x3f3504f3;
  Value* is_subnormal = l.ir.CreateFCmpOLT(x, Lowering::real(x, 0x1p-126));
  Value* bits = l.as_bits(l.ir.CreateSelect(is_subnormal, l.ir.CreateFMul(x, Lowering::real(x, 0x1p24)), x));
  Value* exponent = l.ir.CreateAShr(l.ir.CreateSub(bits, Lowering::integer(bits, kRootOfHalf)), 23);
  Value* mantissa = l.as_real(l.ir.CreateSub(bits, l.ir.CreateShl(exponent, 23)));
  exponent = l.ir.CreateSub(exponent, l.ir.CreateAnd(l.resize(is_subnormal, 32, true), 24));

  // ln m = 2 artanh((m - 1) / (m + 1))
  Value* one = Lowering::real(x, 1);
  Value* ratio = l.ir.CreateFDiv(l.ir.CreateFSub(mantissa, one), l.ir.CreateFAdd(mantissa, one));
  Value* series = power_series(l, l.ir.CreateFMul(ratio, ratio), 4,
                               [](int power) { return 2 * std::numbers::log2e / (2 * power + 1); });
  Value* result = l.fused(ratio, series, l.ir.CreateSIToFP(exponent, x->getType()));

  result = l.ir.CreateSelect(l.ir.CreateFCmpOEQ(x, Lowering::real(x, INFINITY)), x, result);
  result =
      l.ir.CreateSelect(l.ir.CreateFCmpOEQ(x, Lowering::real(x, 0)), Lowering::real(x, -INFINITY), result);
  return l.ir.CreateSelect(l.ir.CreateFCmpULT(x, Lowering::real(x, 0)), Lowering::real(x, NAN), result);
}

// With n half turns taken off, sin(x) is (-1)^n sin(rest). With n - 1/2 taken off, so is cos(x).
Value* emit_sine(const Lowering& l, Value* x, bool is_cosine) {
  constexpr double kMostOfPi = 0x1.921fb4p1;
  Value* offset = Lowering::real(x, is_cosine ? 0.5 : 0);
  Value* rounder = Lowering::real(x, kRounder);
  Value* shifted = l.ir.CreateFAdd(l.fused(x, Lowering::real(x, std::numbers::inv_pi), offset), rounder);
  Value* half_turns = l.ir.CreateFSub(l.ir.CreateFSub(shifted, rounder), offset);
  Value* rest = x;
  for (const double part : {kMostOfPi, std::numbers::pi - kMostOfPi})
    rest = l.fused(half_turns, Lowering::real(x, -part), rest);
  Value* series = power_series(l, l.ir.CreateFMul(rest, rest), 6, [](int power) {
    return (power % 2 == 0 ? 1 : -1) / std::tgamma(2 * power + 2);
  });
  Value* sine = clamp(l, l.ir.CreateFMul(rest, series), 1);
  return l.as_real(l.ir.CreateXor(l.as_bits(sine), l.ir.CreateShl(l.as_bits(shifted), 31)));
}

Value* emit_tanh(const Lowering& l, Value* x) {
  constexpr std::array kSeries{1.0, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835};
  Value* size = l.magnitude(x);
  Value* near = l.ir.CreateFMul(size, power_series(l, l.ir.CreateFMul(x, x), kSeries.size() - 1,
                                                   [&](int power) { return kSeries[power]; }));
  Value* one = Lowering::real(x, 1);
  Value* growth = emit_exp2(l, l.ir.CreateFMul(size, Lowering::real(x, 2 * std::numbers::log2e)));
  Value* far = l.ir.CreateFSub(one, l.ir.CreateFDiv(Lowering::real(x, 2), l.ir.CreateFAdd(growth, one)));
  return l.ir.CreateCopySign(l.ir.CreateSelect(l.ir.CreateFCmpOLT(size, Lowering::real(x, 0.3)), near, far),
                             x);
}

}  // namespace heddle::jit
