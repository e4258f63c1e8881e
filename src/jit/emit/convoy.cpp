#include "jit/emit/convoy.h"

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
  resuming_lanes_ = code_.load_word(code_.frame, offsetof(FrameHeader, entering));
  resumption_ = ir_.CreateSwitch(code_.load_word(code_.frame, offsetof(FrameHeader, resume_point)), fresh);
  ir_.SetInsertPoint(fresh);
  ir_.CreateBr(start);
  ir_.SetInsertPoint(start);
  llvm::PHINode* lanes = ir_.CreatePHI(ir_.getInt32Ty(), 2);
  lanes->addIncoming(resuming_lanes_, fresh);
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
  code_.leave_if(is_set(offsetof(Convoy, has_arrivals)), [&] {
    set(offsetof(Convoy, has_arrivals), 0);
    set(offsetof(Convoy, is_starting), 0);
    take(first);
  });
  try_next_block([&] {
    set(offsetof(Convoy, is_starting), 1);
    take(first);
  });
  code_.store(llvm::ConstantPointerNull::get(ir_.getPtrTy()), field(offsetof(Convoy, current)));
  return_with(Yield::Finished);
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
  go_on(Yield::Barrier);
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
