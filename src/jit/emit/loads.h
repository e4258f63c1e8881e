// Loads. A regular one is checked once for the warp, and is then plain vector code. A scattered one goes to
// a lane reader. Any that fails its check goes to the runtime.
#pragma once

#include <memory>
#include <unordered_map>

#include "jit/emit/spread.h"

namespace heddle::jit {

class LoadEmitter {
 public:
  explicit LoadEmitter(Registers& registers)
      : registers_(registers),
        code_(registers.code),
        ir_(registers.code.ir),
        taken_(registers.block.nodes.size()) {}

  // Emits the current node.
  void emit();

 private:
  struct Opened {
    AccessGroup group;
    Values pointers;  // for each piece, to the group's lowest byte
    bool may_be_staged = false;
  };

  void open_group();
  void stage(Opened& opened, const Scalars& base, llvm::Value* lanes);
  void read_inline(const Opened& opened, const AccessPart& part);
  void gather(AccessGroup& group, const Held& base, llvm::Value* lanes);
  void read_scattered(AccessGroup& group, const Held& base, llvm::Value* lanes);
  void read_lanes(const AccessGroup& group, const Spread& spread);
  void read_and_shuffle(const AccessGroup& group, const Spread& spread);
  void read_local_rows(const AccessGroup& group, llvm::Value* rows);

  Registers& registers_;
  Code& code_;
  Builder& ir_;
  std::vector<bool> taken_;
  std::unordered_map<size_t, std::pair<std::shared_ptr<Opened>, size_t>> loads_;  // with which part each is
};

}  // namespace heddle::jit
