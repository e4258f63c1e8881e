#include "jit/emit/convoy.h"

#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace heddle::jit {

using device::BlockState;
using device::Convoy;
using device::FrameHeader;
using device::SplitState;
using device::Yield;
using llvm::Value;

Dispatcher::Dispatcher(Code& code, const Plan& plan)
    : code_(code), ir_(code.ir), order_(plan.warp_order), can_yield_(plan.frame.resume_points.size() > 1) {
  const Subject& subject = plan.subject;
  for (const Loop& loop : plan.innermost_loops) can_give_way_ |= plan.gives_way(loop.latch);
  llvm::BasicBlock* start = code_.new_block();
  llvm::BasicBlock* resume = code_.new_block();
  llvm::BasicBlock* fresh = code_.new_block();
  llvm::BasicBlock* convoy_start = order_ != WarpOrder::None ? code_.new_block() : nullptr;
  if (convoy_start != nullptr) {
    emit_convoy_loop(convoy_start, resume);
  } else {
    ir_.CreateBr(resume);
  }

  ir_.SetInsertPoint(resume);
  resumption_ = ir_.CreateSwitch(code_.load_word(code_.frame, offsetof(FrameHeader, resume_point)), fresh);
  ir_.SetInsertPoint(fresh);
  Value* entering = code_.load_word(code_.frame, offsetof(FrameHeader, entering));
  ir_.CreateBr(start);
  ir_.SetInsertPoint(start);
  llvm::PHINode* lanes = ir_.CreatePHI(ir_.getInt32Ty(), 2);
  lanes->addIncoming(entering, fresh);
  const bool is_whole = subject.function.is_kernel && subject.block.volume() % device::kWarpSize == 0;
  starting_lanes_ = is_whole ? static_cast<Value*>(ir_.getInt32(device::kAllLanes)) : lanes;

  if (convoy_start != nullptr) {
    add_resume_point(device::kExited);
    go_on(Yield::Finished);
    ir_.SetInsertPoint(convoy_start);
    Value* alive =
        is_whole ? starting_lanes_ : code_.load_word(code_.split, offsetof(SplitState, warp_lanes));
    code_.store_word(alive, code_.split, offsetof(SplitState, alive));
    if (can_yield_)
      code_.store_word(ir_.getInt32(device::kFullFuel), code_.split, offsetof(SplitState, fuel));
    lanes->addIncoming(alive, convoy_start);
    ir_.CreateBr(start);
  }
  ir_.SetInsertPoint(start);
}

void Dispatcher::emit_convoy_loop(llvm::BasicBlock* start, llvm::BasicBlock* resume) {
  llvm::BasicBlock* entry = ir_.GetInsertBlock();
  llvm::BasicBlock* each_warp = code_.new_block();
  ir_.CreateBr(each_warp);
  ir_.SetInsertPoint(each_warp);
  split_ = ir_.CreatePHI(ir_.getPtrTy(), 2);
  frame_ = ir_.CreatePHI(ir_.getPtrTy(), 2);
  split_->addIncoming(std::exchange(code_.split, split_), entry);
  frame_->addIncoming(std::exchange(code_.frame, frame_), entry);
  code_.store(split_, field(offsetof(Convoy, current)));
  ir_.CreateCondBr(can_yield_ ? is_set(offsetof(Convoy, is_starting)) : ir_.getTrue(), start, resume);
  emit_end_of_round();
}

void Dispatcher::emit_end_of_round() {
  ir_.SetInsertPoint(code_.new_block());
  last_yield_ = ir_.CreatePHI(ir_.getInt32Ty(), 2);
  Value* first = code_.load(ir_.getPtrTy(), field(offsetof(Convoy, first)));
  code_.leave_if(ir_.CreateIsNull(first), [&] { ir_.CreateRet(last_yield_); });
  if (can_give_way_) {
    code_.leave_if(
        ir_.CreateAnd(is_set(offsetof(Convoy, has_given_way)), is_set(offsetof(Convoy, has_arrivals))),
        [&] { ir_.CreateRet(last_yield_); }, Odds::Rare);
    try_next_round(offsetof(Convoy, has_given_way), first);
  }
  try_next_round(offsetof(Convoy, has_arrivals), first);
  try_next_block([&] {
    set(offsetof(Convoy, is_starting), 1);
    take(first);
  });
  code_.store(llvm::ConstantPointerNull::get(ir_.getPtrTy()), field(offsetof(Convoy, current)));
  return_with(Yield::Finished);
}

void Dispatcher::try_next_round(size_t flag, Value* first) {
  code_.leave_if(is_set(flag), [&] {
    set(flag, 0);
    set(offsetof(Convoy, is_starting), 0);
    take(first);
  });
}

void Dispatcher::try_next_block(llvm::function_ref<void()> then) {
  Value* x = code_.load_word(code_.block, offsetof(BlockState, index));
  code_.leave_if(ir_.CreateICmpULT(x, code_.load_word(field(offsetof(Convoy, last_x)), 0)), [&] {
    code_.store_word(ir_.CreateAdd(x, ir_.getInt32(1)), code_.block, offsetof(BlockState, index));
    then();
  });
}

void Dispatcher::add_resume_point(uint32_t point) {
  ir_.SetInsertPoint(code_.new_block());
  resumption_->addCase(ir_.getInt32(point), ir_.GetInsertBlock());
}

void Dispatcher::finish_warp() {
  if (split_ == nullptr) return return_with(Yield::Finished);
  if (can_yield_)
    code_.store_word(ir_.getInt32(device::kExited), code_.frame, offsetof(FrameHeader, resume_point));
  if (order_ == WarpOrder::ByRow) try_next_block([&] { take(split_); });
  go_on(Yield::Finished);
}

void Dispatcher::arrive_together() {
  if (split_ == nullptr) return return_with(Yield::Barrier);
  set(offsetof(Convoy, has_arrivals), 1);
  if (can_give_way_) code_.store_word(ir_.getInt32(0), code_.split, offsetof(SplitState, gave_way));
  go_on(Yield::Barrier);
}

void Dispatcher::give_way() {
  set(offsetof(Convoy, has_given_way), 1);
  code_.store_word(ir_.getInt32(1), code_.split, offsetof(SplitState, gave_way));
  go_on(Yield::Preempted);
}

Value* Dispatcher::is_in_convoy() {
  return ir_.CreateIsNotNull(code_.load(ir_.getPtrTy(), field(offsetof(Convoy, first))));
}

void Dispatcher::return_with(Yield why) { ir_.CreateRet(ir_.getInt32(static_cast<uint32_t>(why))); }

// Outside a convoy no warp has a next, and the end of the round returns.
void Dispatcher::go_on(Yield alone) {
  Value* next = code_.load(ir_.getPtrTy(), code_.at(code_.split, offsetof(SplitState, next)));
  llvm::BasicBlock* more = code_.new_block();
  last_yield_->addIncoming(ir_.getInt32(static_cast<uint32_t>(alone)), ir_.GetInsertBlock());
  ir_.CreateCondBr(ir_.CreateIsNotNull(next), more, last_yield_->getParent());
  ir_.SetInsertPoint(more);
  if (order_ == WarpOrder::ByRow) {
    code_.store_word(code_.load_word(field(offsetof(Convoy, first_x)), 0), code_.block,
                     offsetof(BlockState, index));
  }
  take(next);
  if (!expected_.empty()) handoffs_.push_back({more, expected_});
}

// In a round that starts its warps, none has a resume point that could be expected.
void Dispatcher::add_shortcuts() {
  if (handoffs_.empty()) return;
  llvm::BasicBlock* each_warp = split_->getParent();
  std::vector<std::array<Value*, 3>> arrivals;  // a block, with the split and the frame that it passes on
  for (const auto& [from, expected] : handoffs_) {
    Value* split = split_->removeIncomingValue(from);
    Value* frame = frame_->removeIncomingValue(from);
    from->getTerminator()->eraseFromParent();
    ir_.SetInsertPoint(from);
    code_.store(split, field(offsetof(Convoy, current)));
    Value* point = code_.load_word(frame, offsetof(FrameHeader, resume_point));
    for (const uint32_t guess : expected) {
      const auto known = resumption_->findCaseValue(ir_.getInt32(guess));
      if (known == resumption_->case_default()) continue;
      llvm::BasicBlock* shortcut = code_.new_block();
      llvm::BasicBlock* other = code_.new_block();
      code_.branch_likely(ir_.CreateICmpEQ(point, known->getCaseValue()), shortcut, other);
      llvm::BranchInst::Create(known->getCaseSuccessor(), shortcut);
      arrivals.push_back({shortcut, split, frame});
      ir_.SetInsertPoint(other);
    }
    split_->addIncoming(split, ir_.GetInsertBlock());
    frame_->addIncoming(frame, ir_.GetInsertBlock());
    ir_.CreateBr(each_warp);
  }
  for (const auto& [phi, which] : {std::pair(split_, 1), std::pair(frame_, 2)}) {
    llvm::SSAUpdater updater;
    updater.Initialize(phi->getType(), "");
    updater.AddAvailableValue(each_warp, phi);
    for (const auto& arrival : arrivals)
      updater.AddAvailableValue(llvm::cast<llvm::BasicBlock>(arrival[0]), arrival[which]);
    const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(phi->uses()));
    for (llvm::Use* use : uses) updater.RewriteUseAfterInsertions(*use);
  }
}

void Dispatcher::take(Value* split) {
  split_->addIncoming(split, ir_.GetInsertBlock());
  frame_->addIncoming(split == split_
                          ? static_cast<Value*>(frame_)
                          : code_.load(ir_.getPtrTy(), code_.at(split, offsetof(SplitState, frame))),
                      ir_.GetInsertBlock());
  ir_.CreateBr(split_->getParent());
}

Value* Dispatcher::field(size_t offset) {
  return code_.at(code_.block, offsetof(BlockState, convoy) + offset);
}

Value* Dispatcher::is_set(size_t offset) {
  return ir_.CreateIsNotNull(code_.load(ir_.getInt32Ty(), field(offset)));
}

void Dispatcher::set(size_t offset, uint32_t value) { code_.store(ir_.getInt32(value), field(offset)); }

}  // namespace heddle::jit
