// A basic block's nodes as scalar code, for one lane.
#pragma once

#include <functional>
#include <optional>

#include "jit/emit/bounds.h"
#include "jit/emit/lane_loop.h"

namespace heddle::jit {

bool suits_one_lane(const Subject& subject, const Node& node);
// Of a node that suits.
bool changes_memory(const Node& node);
// Whether the node is an access whose lanes are apart even while the warp is converged.
bool is_gather(const Plan& plan, BlockId id, size_t at);

// One run through a block. A node is emitted when something first needs it.
class Turn {
 public:
  using Input = std::function<llvm::Value*(const ptx::Value&)>;
  // May know a quicker check of a group than its address gives.
  using Shortcut = std::function<std::optional<Checked>(const AccessGroup&)>;

  // Code that has changed no memory can give up at a failed check or a NaN, and leave all to vector code.
  // With no `give_up`, it calls the runtime instead.
  Turn(const LaneLoop& lanes, BlockId id, llvm::BasicBlock* give_up, Input input,
       Shortcut shortcut = nullptr);

  // Emits all the accesses, in order. A load may fault even if nothing needs it.
  void access_memory();
  // As it is kept just before the node at `end`.
  llvm::Value* read(const ptx::Value& source, size_t end);
  const Values& results_of(size_t at);

 private:
  Checked check(const AccessGroup& group);
  void give_up_if(llvm::Value* condition);
  void load_group(size_t first);
  void store(size_t at);
  void update(size_t at);

  const LaneLoop& lanes_;
  Registers& registers_;
  Builder& ir_;
  const BasicBlock& block_;
  const std::vector<Node>& nodes_;
  llvm::BasicBlock* give_up_;
  Input input_;
  Shortcut shortcut_;
  std::vector<Values> results_;
  std::vector<bool> taken_;
};

// The lists of later lanes mostly follow, but the host does not see one stream in them.
void prefetch_for_next_warp(Code& code, llvm::Value* host);

}  // namespace heddle::jit
