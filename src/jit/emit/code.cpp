#include "jit/emit/code.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "device/routine.h"
#include "jit/backend.h"
#include "support/diagnostics.h"

namespace heddle::jit {
namespace {

constexpr uint32_t kMaxScratchBytes = 4 << 20;

llvm::Function* declare_routine(llvm::Module& module, const std::string& name) {
  if (llvm::Function* known = module.getFunction(name)) return known;
  llvm::Type* pointer = llvm::PointerType::getUnqual(module.getContext());
  auto* type = llvm::FunctionType::get(llvm::Type::getInt32Ty(module.getContext()),
                                       {pointer, pointer, pointer}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->setUWTableKind(llvm::UWTableKind::Sync);  // a Fault unwinds through it
  function->addFnAttr("min-legal-vector-width", "512");
  // The host predicts where warps resume better from comparisons than from a table.
  function->addFnAttr("no-jump-tables", "true");
  return function;
}

void mark_calls_cold(llvm::BasicBlock& block) {
  for (llvm::Instruction& instruction : block) {
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) call->addFnAttr(llvm::Attribute::Cold);
  }
}

}  // namespace

Code::Code(llvm::Module& module, const std::string& name)
    : ir(module.getContext(), llvm::InstSimplifyFolder(module.getDataLayout())),
      function(declare_routine(module, name)),
      split(function->getArg(0)),
      frame(function->getArg(1)),
      block(function->getArg(2)),
      module_(module) {
  ir.SetInsertPoint(new_block());
  scratch = ir.CreateAlloca(ir.getInt8Ty(), ir.getInt32(kMaxScratchBytes));
  scratch->setAlignment(llvm::Align(device::kFrameAlignment));
}

void Code::finish() {
  scratch->setOperand(0, ir.getInt32(std::max(scratch_bytes_, 1U)));
  if (variables_.empty()) return;
  llvm::DominatorTree dominators(*function);
  llvm::PromoteMemToReg(variables_, dominators);
}

llvm::Value* Code::variable(uint32_t name, llvm::Type* type) {
  llvm::AllocaInst*& known = variables_by_name_[{name, type}];
  if (known == nullptr) known = variables_.emplace_back(llvm::IRBuilder<>(scratch).CreateAlloca(type));
  return known;
}

void Code::go_to_routine(const std::string& name) {
  llvm::CallInst* call = ir.CreateCall(declare_routine(module_, name), {split, frame, block});
  call->setTailCallKind(llvm::CallInst::TCK_MustTail);
  ir.CreateRet(call);
}

void Code::branch_likely(llvm::Value* condition, llvm::BasicBlock* likely, llvm::BasicBlock* rare) {
  ir.CreateCondBr(condition, likely, rare, llvm::MDBuilder(ir.getContext()).createLikelyBranchWeights());
}

void Code::leave_if(llvm::Value* condition, llvm::function_ref<void()> leave, Odds odds) {
  if (condition == ir.getFalse()) return;
  llvm::BasicBlock* leaving = new_block();
  llvm::BasicBlock* staying = new_block();
  ir.CreateCondBr(
      condition, leaving, staying,
      odds == Odds::Rare ? llvm::MDBuilder(ir.getContext()).createUnlikelyBranchWeights() : nullptr);
  ir.SetInsertPoint(leaving);
  leave();
  ir.SetInsertPoint(staying);
}

void Code::if_likely(llvm::Value* condition, llvm::function_ref<void()> likely,
                     llvm::function_ref<void()> rare) {
  if (llvm::isa<llvm::ConstantInt>(condition)) return condition == ir.getTrue() ? likely() : rare();
  const std::pair<llvm::BasicBlock*, llvm::function_ref<void()>> ways[] = {{new_block(), likely},
                                                                           {new_block(), rare}};
  llvm::BasicBlock* after = new_block();
  branch_likely(condition, ways[0].first, ways[1].first);
  llvm::BasicBlock* before_rare = nullptr;
  for (const auto& [start, emit] : ways) {
    before_rare = &function->back();
    ir.SetInsertPoint(start);
    emit();
    ir.CreateBr(after);
  }
  mark_calls_cold(*ways[1].first);
  for (llvm::BasicBlock& each :
       llvm::drop_begin(llvm::make_range(before_rare->getIterator(), function->end())))
    mark_calls_cold(each);
  ir.SetInsertPoint(after);
}

// Each is aligned to its elements, and no further.
llvm::LoadInst* Code::load(llvm::Type* type, llvm::Value* address) {
  return ir.CreateAlignedLoad(type, address, module_.getDataLayout().getABITypeAlign(type->getScalarType()));
}

llvm::StoreInst* Code::store(llvm::Value* value, llvm::Value* address) {
  return ir.CreateAlignedStore(value, address,
                               module_.getDataLayout().getABITypeAlign(value->getType()->getScalarType()));
}

// Intel's cores do not forward the upper half of a 512-bit store to a small load, which then waits for all
// that came before it. So the lanes are stored again in halves, which are volatile lest LLVM join them.
llvm::Value* Code::for_single_loads(llvm::Value* address, unsigned lane_bytes) {
  constexpr unsigned kHalfBytes = 32;
  if (!host_has_masks() || lane_bytes == 1) return address;
  const unsigned half = kHalfBytes / lane_bytes;
  llvm::Type* type = vector_type(8 * lane_bytes, device::kWarpSize);
  llvm::Value* all = load(type, address);
  for (unsigned first = 0; first < device::kWarpSize; first += half) {
    llvm::Value* some = ir.CreateShuffleVector(all, llvm::createSequentialMask(first, half, 0));
    store(some, at(address, int64_t{first} * lane_bytes))->setVolatile(true);
  }
  return address;
}

llvm::Value* Code::load_fixed(llvm::Type* type, llvm::Value* address) {
  llvm::LoadInst* value = load(type, address);
  value->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(ir.getContext(), {}));
  return value;
}

llvm::Constant* Code::record(const std::string& bytes) {
  llvm::Constant*& known = records_[bytes];
  if (known != nullptr) return known;
  llvm::Constant* contents = llvm::ConstantDataArray::getString(ir.getContext(), bytes, false);
  auto* global = new llvm::GlobalVariable(module_, contents->getType(), true,
                                          llvm::GlobalValue::PrivateLinkage, contents);
  global->setAlignment(llvm::Align(16));
  return known = global;
}

llvm::Value* Code::call(const char* name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  return ir.CreateCall(module_.getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)),
                       arguments);
}

uint32_t Code::allocate_scratch(uint32_t bytes) {
  if (const auto free = free_scratch_.find(bytes); free != free_scratch_.end())
    return free_scratch_.extract(free).mapped();
  const uint32_t offset =
      device::align_up(scratch_used_, std::min<uint32_t>(std::bit_ceil(bytes), device::kFrameAlignment));
  scratch_used_ = offset + bytes;
  scratch_bytes_ = std::max(scratch_bytes_, scratch_used_);
  if (scratch_bytes_ > kMaxScratchBytes) throw Unsupported("a basic block has too many values live at once");
  return offset;
}

void Code::reset_scratch() {
  free_scratch_.clear();
  scratch_used_ = 0;
}

}  // namespace heddle::jit
