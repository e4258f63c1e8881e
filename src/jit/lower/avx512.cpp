#include "jit/lower/avx512.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>

#include <cmath>

#include "jit/backend.h"

namespace heddle::jit::avx512 {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

constexpr unsigned kLanes = 16;

// The last operand of most of these.
enum Rounding : uint8_t { kAsUsual = 4, kDown = 9, kUp = 10, kTowardZero = 11 };

unsigned lanes_of(Value* value) {
  const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(value->getType());
  return type != nullptr ? type->getNumElements() : 1;
}

// Calls the intrinsic for each vector of the host.
Value* call(const Lowering& l, intrinsic::ID which, llvm::ArrayRef<Value*> arguments) {
  llvm::SmallVector<Value*, 2> results;
  for (unsigned first = 0; first < lanes_of(arguments[0]); first += kLanes) {
    llvm::SmallVector<Value*> parts(arguments);
    for (Value*& part : parts) {
      if (lanes_of(part) > kLanes)
        part = l.ir.CreateShuffleVector(part, llvm::createSequentialMask(first, kLanes, 0));
    }
    results.push_back(l.ir.CreateIntrinsic(which, {}, parts));
  }
  return results.size() == 1 ? results[0] : llvm::concatenateVectors(l.ir, results);
}

Value* all_lanes(const Lowering& l) { return l.ir.getInt16(UINT16_MAX); }

}  // namespace

bool suits(Value* value) {
  return value->getType()->getScalarType()->isFloatTy() && lanes_of(value) % kLanes == 0 && host_has_masks();
}

Value* round_directed(const Lowering& l, Value* a, Value* b, Value* c) {
  const Rounding unless_down = l.has(ptx::Modifier::Rp) ? kUp : kTowardZero;
  Value* rounding = l.ir.getInt32(l.has(ptx::Modifier::Rm) ? kDown : unless_down);
  if (b == nullptr) return call(l, intrinsic::x86_avx512_add_ps_512, {a, c, rounding});
  if (c == nullptr) return call(l, intrinsic::x86_avx512_mul_ps_512, {a, b, rounding});
  return call(l, intrinsic::x86_avx512_vfmadd_ps_512, {a, b, c, rounding});
}

Value* fraction(const Lowering& l, Value* x) {
  return call(l, intrinsic::x86_avx512_mask_reduce_ps_512,
              {x, l.ir.getInt32(0), x, all_lanes(l), l.ir.getInt32(kAsUsual)});
}

Value* scale(const Lowering& l, Value* x, Value* exponent) {
  return call(l, intrinsic::x86_avx512_mask_scalef_ps_512,
              {x, exponent, x, all_lanes(l), l.ir.getInt32(kAsUsual)});
}

Value* extreme(const Lowering& l, Value* a, Value* b, bool is_min) {
  // The instruction would let a signalling NaN win.
  const auto quiet = [&](Value* x) {
    return llvm::PatternMatch::match(x, llvm::PatternMatch::m_NonNaN())
               ? x
               : replace_nans(l, x, Lowering::real(x, NAN));
  };
  constexpr unsigned kWithItsOwnSign = 4;
  return call(l, intrinsic::x86_avx512_mask_range_ps_512,
              {quiet(a), quiet(b), l.ir.getInt32(kWithItsOwnSign | (is_min ? 0 : 1)), a, all_lanes(l),
               l.ir.getInt32(kAsUsual)});
}

Value* replace_nans(const Lowering& l, Value* x, Value* replacement) {
  // A digit for each class of x says which operand to give. The lowest two classes are the NaNs.
  constexpr uint64_t kChoices = 0x11111100;
  return call(l, intrinsic::x86_avx512_mask_fixupimm_ps_512,
              {replacement, x, Lowering::integer(l.as_bits(x), kChoices), l.ir.getInt32(0), all_lanes(l),
               l.ir.getInt32(kAsUsual)});
}

}  // namespace heddle::jit::avx512
