// A basic block's nodes as scalar code, for one lane. It reads memory and changes nothing, so a failed check
// can give up and leave the block to vector code.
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

// All that a loop over the active lanes prepares before it starts. It leaves the builder in that loop.
class LaneLoop {
 public:
  // Only the first `nodes` of the block will be run.
  LaneLoop(Registers& registers, size_t nodes);

  // A source as it is when the block starts.
  [[nodiscard]] llvm::Value* input(const ptx::Value& source) const;
  // Emits something that is the same for all the lanes.
  template <class Emit>
  auto beforehand(Emit emit) const {
    const Builder::InsertPointGuard here(registers.code.ir);
    registers.code.ir.SetInsertPoint(before_->getTerminator());
    return emit();
  }
  // Goes on to the next lane, and leaves the builder after the last.
  void finish();

  // An array that all the lanes index.
  struct Table {
    Indexing indexing;
    llvm::Value* host;
    llvm::Value* count;  // of valid indices
  };

  Registers& registers;
  llvm::BasicBlock* const give_up;  // empty
  std::map<size_t, Table> tables;   // by the position of the load
  llvm::Value* lane = nullptr;

 private:
  void place_input(const ptx::Value& value);
  void check_table(size_t at);

  std::map<RegisterId, Held> places_;
  llvm::BasicBlock* before_ = nullptr;
  std::optional<EmittedLoop> loop_;
  llvm::Value* lanes_left_ = nullptr;
};

// One run through the block. A node is emitted when something first needs it.
class Turn {
 public:
  using Input = std::function<llvm::Value*(const ptx::Value&)>;
  // May know a quicker check of a group than its address gives.
  using Shortcut = std::function<std::optional<Checked>(const AccessGroup&)>;

  Turn(const LaneLoop& loop, Input input, Shortcut shortcut = nullptr);

  // As it is kept just before the node at `end`.
  llvm::Value* read(const ptx::Value& source, size_t end);
  const Values& results_of(size_t at);

 private:
  Checked check(const AccessGroup& group);
  void load_group(size_t first);

  const LaneLoop& loop_;
  Registers& registers_;
  Builder& ir_;
  const std::vector<Node>& nodes_;
  Input input_;
  Shortcut shortcut_;
  std::vector<Values> results_;
  std::vector<bool> taken_;
};

// The lists of later lanes mostly follow, but the host does not see one stream in them.
void prefetch_for_next_warp(Code& code, llvm::Value* host);

}  // namespace heddle::jit
