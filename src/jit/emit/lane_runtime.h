// Calls of the runtime for one lane, from scalar code that has changed memory and so cannot start over.
#pragma once

#include "jit/emit/bounds.h"
#include "jit/emit/lane_loop.h"

namespace heddle::jit {

// Each does what is valid and throws at what is not. This gives the elements of all the group's parts.
Values load_slowly(const LaneLoop& lanes, AccessGroup group, llvm::Value* address);
void store_slowly(const LaneLoop& lanes, AccessGroup group, llvm::Value* address, const Values& data);
// Takes an atomic's sources as it reads them, and gives what the memory held.
llvm::Value* update_slowly(const LaneLoop& lanes, const Node& node, const Values& sources);

}  // namespace heddle::jit
