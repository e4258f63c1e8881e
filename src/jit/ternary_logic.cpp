#include "jit/ternary_logic.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace heddle::jit {
namespace {

using llvm::Instruction;
using llvm::Value;

// Whether LLVM might find that it is one of these instructions, or takes its lanes or its bits from one.
bool comes_from(const Value* value, llvm::function_ref<bool(const Instruction&)> matches) {
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr) return false;
  if (!llvm::isa<llvm::BitCastInst, llvm::TruncInst, llvm::ZExtInst, llvm::ShuffleVectorInst>(instruction))
    return matches(*instruction);
  return llvm::any_of(instruction->operands(), [&](const Value* each) { return comes_from(each, matches); });
}

bool may_clear_bits(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::And || instruction.isShift() ||
         llvm::isa<llvm::IntrinsicInst>(instruction);
}

bool may_merge_bits(const Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction)) {
    const llvm::Intrinsic::ID id = call->getIntrinsicID();
    return id == llvm::Intrinsic::copysign || id == llvm::Intrinsic::bitreverse;
  }
  if (instruction.getOpcode() == Instruction::Add)
    return llvm::all_of(instruction.operands(),
                        [](const Value* each) { return comes_from(each, may_clear_bits); });
  return instruction.getOpcode() == Instruction::Or || instruction.getOpcode() == Instruction::Xor;
}

}  // namespace

void unmask_bit_merges(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (Instruction& choice : llvm::instructions(function)) {
      llvm::Type* type = choice.getType();
      if (!llvm::isa<llvm::SelectInst>(choice) || !type->isVectorTy() || type->isIntOrIntVectorTy(1))
        continue;
      llvm::IRBuilder<> ir(&choice);
      llvm::Type* floats = llvm::FixedVectorType::get(ir.getFloatTy(), type->getPrimitiveSizeInBits() / 32);
      for (llvm::Use& way : llvm::drop_begin(choice.operands())) {
        if (comes_from(way, may_merge_bits))
          way.set(ir.CreateBitCast(ir.CreateArithmeticFence(ir.CreateBitCast(way, floats), floats), type));
      }
    }
  }
}

}  // namespace heddle::jit
