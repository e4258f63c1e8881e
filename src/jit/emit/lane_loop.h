// A loop of the host's over a warp's active lanes, for scalar code.
#pragma once

#include <map>

#include "jit/emit/emitted_loop.h"
#include "jit/emit/registers.h"

namespace heddle::jit {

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

}  // namespace heddle::jit
