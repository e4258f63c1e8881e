#include "jit/emit/list_cursor.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

namespace heddle::jit {
namespace {

using llvm::Value;

// Whether it is made like an offset, and not a pointer, and is aligned.
bool is_scaled_index(const Code& code, Value* value, unsigned aligned_bits) {
  using llvm::Instruction;
  const unsigned opcode = llvm::Operator::getOpcode(value);
  return llvm::is_contained<unsigned>(
             {Instruction::Mul, Instruction::Shl, Instruction::SExt, Instruction::ZExt}, opcode) &&
         llvm::computeKnownBits(value, code.function->getDataLayout()).countMinTrailingZeros() >=
             aligned_bits;
}

}  // namespace

void Addends::add(Value* value) {
  constexpr size_t kMostTerms = 4;
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value)) {
    constant = static_cast<int64_t>(constant + number->getValue().sext(64).getZExtValue());
  } else if (llvm::Operator::getOpcode(value) == llvm::Instruction::Add && terms.size() < kMostTerms) {
    for (Value* operand : llvm::cast<llvm::User>(value)->operands()) add(operand);
  } else {
    terms.push_back(value);
  }
}

std::optional<ListCursor> start_list(const LaneLoop& lanes, const AccessSite& site, Value* address,
                                     int64_t step) {
  Code& code = lanes.registers.code;
  Builder& ir = code.ir;
  if (step % site.alignment != 0 || !address->getType()->isIntegerTy(64)) return std::nullopt;
  const auto window = lanes.loop.beforehand([&] { return prepare_window(code, site); });
  if (!window) return std::nullopt;
  Value* size = lanes.loop.beforehand([&] { return ir.CreateShl(window->limit, window->aligned_bits); });
  const auto is_aligned = [&](Value* offset) {
    return ir.CreateIsNull(ir.CreateAnd(offset, site.alignment - 1));
  };

  Addends sum(address);
  if (sum.terms.size() == 2 && lanes.inputs.is_uniform(sum.terms[1])) std::swap(sum.terms[0], sum.terms[1]);
  if (step > 0 && sum.terms.size() == 2 && lanes.inputs.is_uniform(sum.terms[0]) &&
      is_scaled_index(code, sum.terms[1], window->aligned_bits)) {
    return lanes.loop.beforehand([&] {
      Value* skipped = ir.CreateSub(ir.CreateAdd(sum.terms[0], ir.getInt64(sum.constant)), window->origin);
      Value* room = ir.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, size, skipped);
      return ListCursor{ir.CreatePtrAdd(window->host, skipped),
                        ir.CreateSelect(is_aligned(skipped), room, ir.getInt64(0)), sum.terms[1]};
    });
  }
  Value* offset = ir.CreateSub(address, window->origin);
  return ListCursor{window->host, size, ir.CreateSelect(is_aligned(offset), offset, size)};
}

}  // namespace heddle::jit
