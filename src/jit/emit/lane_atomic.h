// Atomics on one number in global memory, for one lane, as the host's own.
#pragma once

#include "jit/emit/code.h"

namespace heddle::jit {

bool is_host_atomic(const ptx::Instruction& atomic);
llvm::AtomicRMWInst::BinOp host_operation(const ptx::Instruction& atomic);

// Takes the sources that follow the address, and gives what the memory held.
llvm::Value* emit_host_atomic(Code& code, const ptx::Instruction& atomic, llvm::Value* host,
                              llvm::ArrayRef<llvm::Value*> sources);

}  // namespace heddle::jit
