// Recognises an access to `array[index]`. It can be checked on the 32-bit indices against one bound, and
// the 64-bit addresses need never be computed.
#pragma once

#include <optional>
#include <vector>

#include "jit/analysis/shapes.h"

namespace heddle::jit {

struct Indexing {
  ptx::Value array;  // uniform
  ptx::Value index;  // varying; its type says how it is widened
  unsigned shift;    // the elements have 2^shift bytes
};

// For the node at `position`, if it is such an access to global memory.
std::optional<Indexing> find_indexing(const Subject& subject, const BasicBlock& block,
                                      const std::vector<NodeShapes>& shapes, size_t position);

}  // namespace heddle::jit
