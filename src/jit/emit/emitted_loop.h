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

  // Gives what a value is in the current turn, until go_round().
  llvm::Value* carry(llvm::Value* first) {
    return carried_.emplace_back(code_.stand_in(first->getType()), first).first;
  }

  // Ends the block, with each carried value's next. Gives the phis, which replace what carry() gave.
  llvm::SmallVector<llvm::Value*, 8> go_round(llvm::ArrayRef<llvm::Value*> next) {
    llvm::SmallVector<llvm::Value*, 8> phis;
    for (size_t i = 0; i < carried_.size(); ++i) {
      llvm::PHINode* phi = llvm::PHINode::Create(next[i]->getType(), 2, "", header_->begin());
      phi->addIncoming(carried_[i].second, before_);
      phi->addIncoming(next[i], code_.ir.GetInsertBlock());
      phis.push_back(phi);
    }
    code_.ir.CreateBr(header_);
    for (size_t i = 0; i < carried_.size(); ++i)
      Code::replace(carried_[i].first, llvm::cast<llvm::PHINode>(phis[i]));
    return phis;
  }

 private:
  Code& code_;
  llvm::BasicBlock* before_;
  llvm::BasicBlock* header_;
  std::vector<std::pair<llvm::Instruction*, llvm::Value*>> carried_;
};

}  // namespace heddle::jit
