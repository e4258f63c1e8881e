// A basic block's nodes as scalar code, for one lane. It reads memory and changes nothing, so at a failed
// check or a NaN it can give up, and leave the block to vector code.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "jit/emit/bounds.h"
#include "jit/emit/emitted_loop.h"

namespace heddle::jit {

bool suits_one_lane(const Subject& subject, const Node& node);
// Whether the node is a load whose lanes are apart even while the warp is converged.
bool is_gather(const Plan& plan, BlockId id, size_t at);

// What each lane needs from the warp: its registers.
class LaneInputs {
 public:
  // For the first `nodes` of each of the blocks, which start with the current one.
  LaneInputs(Registers& registers, const IdSet& blocks, size_t nodes);

  // A source as it is when the first block starts.
  [[nodiscard]] llvm::Value* read(const ptx::Value& source, llvm::Value* lane) const;
  // Whether that gave this value for a register that is the same in all lanes.
  [[nodiscard]] bool is_uniform(const llvm::Value* value) const;

 private:
  void place(const ptx::Value& value);

  Registers& registers_;
  std::map<RegisterId, Held> places_;
};

// A loop over the active lanes.
struct LaneLoop {
  // Leaves the builder inside.
  LaneLoop(Registers& all, const IdSet& blocks, size_t nodes = SIZE_MAX);
  // Leaves it after the last lane.
  void finish();

  [[nodiscard]] llvm::Value* input(const ptx::Value& source) const { return inputs.read(source, lane); }

  Registers& registers;
  llvm::BasicBlock* const give_up;  // empty
  const LaneInputs inputs;
  llvm::Value* const active;
  EmittedLoop loop;
  llvm::Value* const lanes_left;
  llvm::Value* const lane;
};

// One run through a block. A node is emitted when something first needs it.
class Turn {
 public:
  using Input = std::function<llvm::Value*(const ptx::Value&)>;
  // May know a quicker check of a group than its address gives.
  using Shortcut = std::function<std::optional<Checked>(const AccessGroup&)>;

  Turn(const LaneLoop& lanes, BlockId id, llvm::BasicBlock* give_up, Input input,
       Shortcut shortcut = nullptr);

  // As it is kept just before the node at `end`.
  llvm::Value* read(const ptx::Value& source, size_t end);
  const Values& results_of(size_t at);

 private:
  Checked check(const AccessGroup& group);
  void give_up_if(llvm::Value* condition);
  void load_group(size_t first);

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
