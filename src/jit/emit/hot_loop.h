// The emitters pass values from block to block through the frame. In a short loop, that would put a store
// and a load on the path from each turn to the next, so what the loop writes is kept in the host's registers.
#pragma once

#include <llvm/IR/Function.h>

#include <vector>

namespace heddle::jit {

// Each loop is the blocks emitted for an innermost one, with its ways in and out. Nothing changes that the
// rest of the function can see. A loop that would not gain is left alone.
void keep_in_host_registers(llvm::Function& function, llvm::Value* frame,
                            const std::vector<std::vector<llvm::BasicBlock*>>& loops);

}  // namespace heddle::jit
