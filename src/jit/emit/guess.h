// Tests what the converged version has guessed of a quotient. See analysis/quotients.h.
#pragma once

#include "jit/emit/registers.h"

namespace heddle::jit {

// Emits the block's first node, if it is such a guess. `if_wrong` must end the builder's block.
void test_guess(Registers& registers, llvm::function_ref<void()> if_wrong);

}  // namespace heddle::jit
