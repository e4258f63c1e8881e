// A way round a fault of LLVM's (its issue 157929). With AVX-512, where a masked instruction merges the bits
// of two vectors and leaves one of them in the other lanes, LLVM may give it the wrong truth table.
#pragma once

#include <llvm/IR/Module.h>

namespace heddle::jit {

// Keeps each merge of bits apart from any choice between lanes that follows it. That costs one instruction.
void unmask_bit_merges(llvm::Module& module);

}  // namespace heddle::jit
