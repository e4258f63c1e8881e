// The shuffles, votes and syncs of a converged warp, which have no lanes to wait for.
#pragma once

#include "jit/emit/registers.h"

namespace heddle::jit {

// Emits the current node and returns true, if it is one of those and simple enough.
bool try_inline_collective(Registers& registers);

}  // namespace heddle::jit
