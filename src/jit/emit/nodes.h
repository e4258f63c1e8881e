// Emits the nodes of one basic block.
#pragma once

#include "jit/emit/registers.h"

namespace heddle::jit {

// Nodes that have been emitted already, by position, with the slots of those values that are still needed.
using Precomputed = std::map<size_t, std::map<uint32_t, device::ValueSlot>>;

// For an instruction that is inline. Takes its sources as they are kept, and gives each destination's value
// in the width of its register.
Values lower_node(Registers& registers, const ptx::Instruction& instruction, const Values& sources,
                  Lowering::Escape escape = nullptr);

// Leaves all that later blocks need in the frame. Returns whether the warp must yield, if the block
// ends in an operation that may have to wait.
llvm::Value* emit_nodes(Registers& registers, const Precomputed& precomputed = {});

}  // namespace heddle::jit
