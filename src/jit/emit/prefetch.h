// Asks the host for the memory that later warps, or later turns, are likely to need.
#pragma once

#include "jit/emit/access_group.h"
#include "jit/emit/registers.h"

namespace heddle::jit {

// For the current node, one of whose pieces starts at `host`.
void prefetch_after(Registers& registers, const AccessGroup& group, llvm::Value* host);

}  // namespace heddle::jit
