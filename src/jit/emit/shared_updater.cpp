#include "jit/emit/shared_updater.h"

#include <fmt/core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "device/geometry.h"
#include "device/numeric/format.h"

namespace heddle::jit {
namespace {

using llvm::BasicBlock;
using llvm::Value;

enum Argument : uint8_t { kHost, kOffsets, kActive, kOperands, kResults };

class UpdaterEmitter {
 public:
  UpdaterEmitter(llvm::Function& function, const SharedUpdater& kind)
      : function_(function), kind_(kind), ir_(new_block()), element_(ir_.getIntNTy(8 * kind.bytes)) {}

  void emit() {
    if (kind_.operand_stride == 0) same_operand_ = load(element_, argument(kOperands));
    BasicBlock* all = new_block();
    BasicBlock* some = new_block();
    ir_.CreateCondBr(ir_.CreateICmpEQ(argument(kActive), ir_.getInt32(device::kAllLanes)), all, some);
    ir_.SetInsertPoint(all);
    update_all();
    ir_.SetInsertPoint(some);
    update_some();
  }

 private:
  BasicBlock* new_block() { return BasicBlock::Create(function_.getContext(), "", &function_); }
  Value* argument(Argument which) { return function_.getArg(which); }
  llvm::LoadInst* load(llvm::Type* type, Value* place) {
    return ir_.CreateAlignedLoad(type, place, llvm::Align(4));
  }
  Value* place_of(Argument array, Value* lane, unsigned stride) {
    return ir_.CreatePtrAdd(argument(array), ir_.CreateMul(lane, ir_.getInt32(stride)));
  }

  // Loads set the pace, so one fetches two offsets. It is volatile lest LLVM part them.
  void update_all() {
    for (unsigned lane = 0; lane < device::kWarpSize; lane += 2) {
      llvm::LoadInst* two = load(ir_.getInt64Ty(), place_of(kOffsets, ir_.getInt32(lane), 4));
      two->setVolatile(true);
      update(ir_.getInt32(lane), ir_.CreateTrunc(two, ir_.getInt32Ty()));
      update(ir_.getInt32(lane + 1), ir_.CreateLShr(two, 32));
    }
    ir_.CreateRetVoid();
  }

  void update_some() {
    BasicBlock* before = ir_.GetInsertBlock();
    BasicBlock* turn = new_block();
    BasicBlock* after = new_block();
    ir_.CreateCondBr(ir_.CreateIsNull(argument(kActive)), after, turn);
    ir_.SetInsertPoint(turn);
    llvm::PHINode* left = ir_.CreatePHI(ir_.getInt32Ty(), 2);
    Value* lane = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, left, ir_.getTrue());
    update(lane, load(ir_.getInt32Ty(), place_of(kOffsets, lane, 4)));
    Value* rest = ir_.CreateAnd(left, ir_.CreateSub(left, ir_.getInt32(1)));
    left->addIncoming(argument(kActive), before);
    left->addIncoming(rest, turn);
    ir_.CreateCondBr(ir_.CreateIsNull(rest), after, turn);
    ir_.SetInsertPoint(after);
    ir_.CreateRetVoid();
  }

  void update(Value* lane, Value* offset) {
    Value* target = ir_.CreatePtrAdd(argument(kHost), ir_.CreateZExt(offset, ir_.getInt64Ty()));
    Value* operand = same_operand_ != nullptr
                         ? same_operand_
                         : load(element_, place_of(kOperands, lane, kind_.operand_stride));
    Value* old = load(element_, target);
    ir_.CreateAlignedStore(combine(old, operand), target, llvm::Align(4));
    if (kind_.result_bytes == 0) return;
    ir_.CreateAlignedStore(ir_.CreateZExt(old, ir_.getIntNTy(8 * kind_.result_bytes)),
                           place_of(kResults, lane, kind_.result_bytes), llvm::Align(4));
  }

  // Unlike the adder in the L2 cache, the one for shared memory keeps subnormals.
  Value* combine(Value* old, Value* operand) {
    if (kind_.operation != llvm::AtomicRMWInst::FAdd)
      return llvm::buildAtomicRMWValue(kind_.operation, ir_, old, operand);
    llvm::Type* real = kind_.bytes == 4 ? ir_.getFloatTy() : ir_.getDoubleTy();
    Value* sum = ir_.CreateFAdd(ir_.CreateBitCast(old, real), ir_.CreateBitCast(operand, real));
    Value* bits = ir_.CreateBitCast(sum, element_);
    if (kind_.bytes == 8) return bits;
    return ir_.CreateSelect(ir_.CreateFCmpUNO(sum, sum), ir_.getInt32(device::numeric::kF32.nan()), bits);
  }

  llvm::Function& function_;
  const SharedUpdater& kind_;
  llvm::IRBuilder<> ir_;
  llvm::Type* element_;
  Value* same_operand_ = nullptr;
};

}  // namespace

llvm::Function* shared_updater(llvm::Module& module, const SharedUpdater& kind) {
  const std::string name =
      fmt::format("update.{}.{}.{}.{}", llvm::AtomicRMWInst::getOperationName(kind.operation).str(),
                  kind.bytes, kind.operand_stride, kind.result_bytes);
  if (llvm::Function* known = module.getFunction(name)) return known;
  llvm::IRBuilder<> ir(module.getContext());
  llvm::Type* pointer = ir.getPtrTy();
  auto* type =
      llvm::FunctionType::get(ir.getVoidTy(), {pointer, pointer, ir.getInt32Ty(), pointer, pointer}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::InternalLinkage, name, module);
  function->setDoesNotThrow();
  UpdaterEmitter(*function, kind).emit();
  return function;
}

}  // namespace heddle::jit
