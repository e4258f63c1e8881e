// A loop of the host's own, with the values that go round it.
#pragma once

#include "jit/emit/code.h"

namespace heddle::jit {

class EmittedLoop {
 public:
  // Starts its header.
  explicit EmittedLoop(Code& code)
      : code_(code), before_(code.ir.GetInsertBlock()), header_(code.new_block()) {
    code.ir.CreateBr(header_);
    code.ir.SetInsertPoint(header_);
  }

  // Emits something that is the same in every turn. It must not branch.
  template <class Emit>
  [[nodiscard]] auto beforehand(Emit emit) const {
    const Builder::InsertPointGuard here(code_.ir);
    code_.ir.SetInsertPoint(before_->getTerminator());
    return emit();
  }

  // Gives what a value is in the current turn.
  llvm::Value* carry(llvm::Value* first) {
    return carried_.emplace_back(code_.stand_in(first->getType()), first).first;
  }

  // Ends the turn, with each carried value's next, and leaves the builder after the loop. What carry() gave
  // is then gone, so a value of the loop that may be one of those must be held by a llvm::TrackingVH.
  void repeat_while(llvm::Value* condition, llvm::ArrayRef<llvm::Value*> next) {
    llvm::BasicBlock* after = code_.new_block();
    code_.ir.CreateCondBr(condition, header_, after);
    close(next);
    code_.ir.SetInsertPoint(after);
  }

  // The same for a loop that has other ways out.
  void repeat(llvm::ArrayRef<llvm::Value*> next) {
    code_.ir.CreateBr(header_);
    close(next);
  }

 private:
  void close(llvm::ArrayRef<llvm::Value*> next) {
    llvm::SmallVector<llvm::PHINode*, 8> phis;
    for (size_t i = 0; i < carried_.size(); ++i) {
      llvm::PHINode* phi = llvm::PHINode::Create(next[i]->getType(), 2, "", header_->begin());
      phi->addIncoming(carried_[i].second, before_);
      phi->addIncoming(next[i], code_.ir.GetInsertBlock());
      phis.push_back(phi);
    }
    for (size_t i = 0; i < carried_.size(); ++i) Code::replace(carried_[i].first, phis[i]);
  }

  Code& code_;
  llvm::BasicBlock* before_;
  llvm::BasicBlock* header_;
  std::vector<std::pair<llvm::Instruction*, llvm::Value*>> carried_;
};

}  // namespace heddle::jit
