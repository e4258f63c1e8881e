// The way into and out of a routine: where a warp resumes, and in a convoy, which warp runs next. See
// device::Convoy.
#pragma once

#include "device/routine.h"
#include "jit/analysis/plan.h"
#include "jit/emit/code.h"

namespace heddle::jit {

class Dispatcher {
 public:
  // Leaves the builder where a warp starts.
  Dispatcher(Code& code, const Plan& plan);

  // The lanes of a warp that is starting.
  [[nodiscard]] llvm::Value* starting_lanes() const { return starting_lanes_; }
  // Moves the builder to where a warp resumes from that point.
  void add_resume_point(uint32_t point);

  llvm::Value* is_in_convoy();

  // Each ends the builder's block.
  void finish_warp();
  void arrive_together();
  void give_way();
  void return_with(device::Yield why);

  // The resume points to try first for the next warp, from the blocks that end after this call.
  void expect(std::vector<uint32_t> points) { expected_ = std::move(points); }
  // Call last. Until then the function has one split and one frame.
  void add_shortcuts();

 private:
  void emit_convoy_loop(llvm::BasicBlock* start, llvm::BasicBlock* resume);
  void emit_end_of_round();
  void go_on(device::Yield alone);
  // Leaves if the convoy has another block, by way of `then`.
  void try_next_block(llvm::function_ref<void()> then);
  // Leaves if the flag of the Convoy is set, which it clears.
  void try_next_round(size_t flag, llvm::Value* first);
  void take(llvm::Value* split);
  // Of the Convoy.
  llvm::Value* field(size_t offset);
  llvm::Value* is_set(size_t offset);
  void set(size_t offset, uint32_t value);

  // A jump to the next warp.
  struct Handoff {
    llvm::BasicBlock* from;
    std::vector<uint32_t> expected;
  };

  Code& code_;
  Builder& ir_;
  const WarpOrder order_;
  const bool can_yield_;
  bool can_give_way_ = false;
  llvm::SwitchInst* resumption_ = nullptr;
  llvm::Value* starting_lanes_ = nullptr;
  std::vector<uint32_t> expected_;
  std::vector<Handoff> handoffs_;
  // Null unless it runs convoys.
  llvm::PHINode* split_ = nullptr;
  llvm::PHINode* frame_ = nullptr;
  llvm::PHINode* last_yield_ = nullptr;  // at the end of a round
};

}  // namespace heddle::jit
