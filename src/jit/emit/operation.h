// Calls of the instructions that are written in C++.
#pragma once

#include "jit/emit/registers.h"

namespace heddle::jit {

// For the current node. Gives whether the routine must yield.
llvm::Value* emit_operation(Registers& registers, bool ends_block);

// The call alone, with a slot for each of the instruction's values.
llvm::Value* call_operation(Code& code, const Node& node, std::span<const device::ValueSlot> slots,
                            llvm::Value* lanes);

}  // namespace heddle::jit
