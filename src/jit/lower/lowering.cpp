#include "jit/lower/lowering.h"

#include <llvm/IR/MDBuilder.h>

#include "jit/lower/avx512.h"
#include "support/diagnostics.h"

namespace heddle::jit {

using llvm::Value;

void Lowering::define(size_t operand, Value* result, size_t element) {
  if (instruction.has_operand(operand))
    values[instruction.operands[operand].first + element] = as_bits(result);
}

Value* Lowering::integer(Value* like, uint64_t value) {
  return llvm::ConstantInt::get(like->getType(), llvm::APInt(64, value).sextOrTrunc(width_of(like)));
}

Value* Lowering::real(Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }

Value* Lowering::resize(Value* value, unsigned bits, bool is_signed) const {
  return ir.CreateIntCast(value, value->getType()->getWithNewBitWidth(bits), is_signed);
}

Value* Lowering::as_bits(Value* value) const {
  return ir.CreateBitCast(value, value->getType()->getWithNewType(ir.getIntNTy(width_of(value))));
}

llvm::Type* Lowering::real_type(Value* like, unsigned bits) const {
  llvm::Type* narrow = bits == 16 ? ir.getHalfTy() : ir.getFloatTy();
  return like->getType()->getWithNewType(bits == 64 ? ir.getDoubleTy() : narrow);
}

Value* Lowering::as_real(Value* value) const {
  return ir.CreateBitCast(value, real_type(value, width_of(value)));
}

Value* Lowering::resize_real(Value* value, unsigned bits) const {
  return ir.CreateFPCast(value, real_type(value, bits));
}

Value* Lowering::magnitude(Value* value) const {
  return ir.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, value);
}

Value* Lowering::fused(Value* a, Value* b, Value* c) const {
  return ir.CreateIntrinsic(llvm::Intrinsic::fma, {a->getType()}, {a, b, c});
}

Value* Lowering::flush(Value* value) const {
  if (!has(ptx::Modifier::Ftz) || width_of(value) != 32) return value;
  Value* bits = as_bits(value);
  Value* is_tiny = ir.CreateIsNull(ir.CreateAnd(bits, 0x7f800000));
  return as_real(ir.CreateSelect(is_tiny, ir.CreateAnd(bits, 0x80000000), bits));
}

Value* Lowering::finish_real(Value* value, llvm::function_ref<Value*()> twice) const {
  if (twice && has(ptx::Modifier::Ftz) && width_of(value) == 32) {
    Value* is_tiny = ir.CreateFCmpOLT(magnitude(twice()), real(value, 0x1p-125));
    value = ir.CreateSelect(is_tiny, as_real(ir.CreateAnd(as_bits(value), 0x80000000)), value);
  } else {
    value = flush(value);
  }
  if (has(ptx::Modifier::Sat)) {
    value = ir.CreateSelect(ir.CreateFCmpOGT(value, real(value, 0)), value, real(value, 0));
    return ir.CreateSelect(ir.CreateFCmpOLT(value, real(value, 1)), value, real(value, 1));
  }
  if (!nan_bits_matter || width_of(value) == 64) return value;
  if (escape_if) {
    escape_if(is_nan(value));
    return value;
  }
  Value* own_nan = as_real(integer(as_bits(value), (uint64_t{1} << (width_of(value) - 1)) - 1));
  if (avx512::suits(value)) return avx512::replace_nans(*this, value, own_nan);
  Value* result = ir.CreateSelect(is_nan(value), own_nan, value);
  // LLVM makes that a branch, which the next step of a sum need not wait for.
  if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(result);
      choice != nullptr && !value->getType()->isVectorTy())
    choice->setMetadata(llvm::LLVMContext::MD_prof,
                        llvm::MDBuilder(ir.getContext()).createUnlikelyBranchWeights());
  return result;
}

void lower_inline(Lowering& lowering) {
  for (const auto family :
       {lower_move, lower_comparison, lower_conversion, lower_floating, lower_integer, lower_bits}) {
    if (family(lowering)) return;
  }
  throw Unsupported("the instruction `" + lowering.instruction.mnemonic->text + "` is not implemented");
}

}  // namespace heddle::jit
