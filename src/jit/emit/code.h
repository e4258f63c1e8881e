// The LLVM function that is being written, with the few idioms that all the emitters use.
#pragma once

#include <llvm/IR/Module.h>

#include <map>
#include <span>
#include <string>

#include "device/operands.h"
#include "jit/lower/lowering.h"

namespace heddle::jit {

enum class Odds : uint8_t { Even, Rare };

class Code {
 public:
  Code(llvm::Module& module, const std::string& name);
  // Call once all the blocks are complete.
  void finish();

  Builder ir;
  llvm::Function* const function;
  llvm::Value* split;
  llvm::Value* frame;
  llvm::Value* const block;
  llvm::AllocaInst* scratch = nullptr;  // on the host's stack, so it lasts only until the next yield

  llvm::BasicBlock* new_block() { return llvm::BasicBlock::Create(ir.getContext(), "", function); }
  // The first target is the one to lay out as the common case.
  void branch_likely(llvm::Value* condition, llvm::BasicBlock* likely, llvm::BasicBlock* rare);

  // Ends the block with a jump to another routine of the module, which need not have been written yet.
  void go_to_routine(const std::string& name);

  // Emits a way that ends its own block, and goes on with the other.
  void leave_if(llvm::Value* condition, llvm::function_ref<void()> leave, Odds odds = Odds::Even);
  // Emits both ways, and goes on after them.
  void if_likely(llvm::Value* condition, llvm::function_ref<void()> likely, llvm::function_ref<void()> rare);

  llvm::Value* at(llvm::Value* base, int64_t offset) { return ir.CreatePtrAdd(base, ir.getInt64(offset)); }
  llvm::Value* at(const device::ValueSlot& slot, int64_t offset = 0) {
    return at(slot.area == device::ValueSlot::Area::Frame ? frame : scratch, slot.offset + offset);
  }
  llvm::Value* at(const device::ValueSlot& slot, llvm::Value* lane) {
    return ir.CreateGEP(ir.getIntNTy(8 * slot.bytes), at(slot), lane);
  }
  llvm::LoadInst* load(llvm::Type* type, llvm::Value* address);
  llvm::StoreInst* store(llvm::Value* value, llvm::Value* address);
  llvm::Value* load_word(llvm::Value* base, size_t offset) { return load(ir.getInt32Ty(), at(base, offset)); }
  void store_word(llvm::Value* value, llvm::Value* base, size_t offset) { store(value, at(base, offset)); }
  // Readies a vector of all the lanes, just stored at `address`, to be read a lane at a time. Gives
  // `address`.
  llvm::Value* for_single_loads(llvm::Value* address, unsigned lane_bytes);
  // Of memory that does not change while the routine runs.
  llvm::Value* load_fixed(llvm::Type* type, llvm::Value* address);

  llvm::Type* vector_type(unsigned bits, unsigned lanes) {
    return llvm::FixedVectorType::get(ir.getIntNTy(bits), lanes);
  }

  // Takes the place of a phi until that has all its inputs, so that nothing is folded on half of them.
  llvm::Instruction* stand_in(llvm::Type* type) { return load(type, frame); }
  static void replace(llvm::Instruction* stand_in, llvm::PHINode* phi) {
    stand_in->replaceAllUsesWith(phi);
    stand_in->eraseFromParent();
  }

  // A constant record in the object file. Equal ones are shared.
  llvm::Constant* record(const std::string& bytes);

  llvm::Value* call(const char* name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments);

  // A variable of the host's, which finish() makes a value.
  llvm::Value* variable(uint32_t name, llvm::Type* type);

  uint32_t allocate_scratch(uint32_t bytes);
  void release_scratch(uint32_t offset, uint32_t bytes) { free_scratch_.emplace(bytes, offset); }
  // At the start of a basic block, when none is in use.
  void reset_scratch();

 private:
  llvm::Module& module_;
  std::map<std::string, llvm::Constant*> records_;
  std::map<std::pair<uint32_t, llvm::Type*>, llvm::AllocaInst*> variables_by_name_;
  std::vector<llvm::AllocaInst*> variables_;
  std::multimap<uint32_t, uint32_t> free_scratch_;  // by size
  uint32_t scratch_used_ = 0;
  uint32_t scratch_bytes_ = 0;
};

inline void emit_prefetch(llvm::IRBuilderBase& ir, llvm::Value* address, bool to_write = false) {
  ir.CreateIntrinsic(llvm::Intrinsic::prefetch, {ir.getPtrTy()},
                     {address, ir.getInt32(to_write ? 1 : 0), ir.getInt32(3), ir.getInt32(1)});
}

template <class T>
std::string bytes_of(std::span<const T> records) {
  static_assert(std::has_unique_object_representations_v<T>,
                "padding would make the code differ from run to run");
  return {reinterpret_cast<const char*>(records.data()), records.size_bytes()};
}

template <class T>
std::string bytes_of(const T& record) {
  return bytes_of(std::span<const T>(&record, 1));
}

}  // namespace heddle::jit
