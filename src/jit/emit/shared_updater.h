// The loads and stores behind an atomic on shared memory that has been checked. That memory belongs to one
// host thread, so they need no lock. As for gathers, a module has one function for each kind.
#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace heddle::jit {

struct SharedUpdater {
  llvm::AtomicRMWInst::BinOp operation;  // FAdd for both sizes of float
  unsigned bytes;
  unsigned operand_stride;  // 0 if the lanes share one
  unsigned result_bytes;    // 0 if nothing needs what the memory held
};

// void(host, offsets, active, operands, results): each active lane in turn, from the lowest, updates
// `host + offsets[lane]`.
llvm::Function* shared_updater(llvm::Module& module, const SharedUpdater& kind);

}  // namespace heddle::jit
