// Lists are quickest as the host would write them: each lane in turn goes to the end of its own, with its
// registers in the host's.
#pragma once

#include "jit/emit/list_region.h"
#include "jit/emit/registers.h"

namespace heddle::jit {

// Takes the active lanes from the start of the region to its exit, in the general version. Returns an empty
// block, which a region that only reads memory goes to instead if a check fails, with nothing changed.
llvm::BasicBlock* walk_lists(Registers& registers, const ListRegion& region);

}  // namespace heddle::jit
