// LLVM's time grows faster than a function does, so a long function is compiled in segments, each a function
// of the host. Registers pass between them as between any two basic blocks: through the frame.
#pragma once

#include <vector>

#include "jit/analysis/graph.h"

namespace heddle::jit {

// Whether it needs segments. Then it has no converged version, and runs no convoys.
bool is_long(const ptx::Function& function);

// Cuts the blocks that would not fit in a segment. Call before order_blocks().
void cut_long_blocks(Graph& graph);

class Segments {
 public:
  Segments(const ptx::Function& function, const Graph& graph);

  [[nodiscard]] size_t count() const { return starts_.size(); }
  [[nodiscard]] BlockId start(size_t segment) const { return starts_[segment]; }
  [[nodiscard]] size_t of(BlockId id) const {
    return std::ranges::upper_bound(starts_, id) - starts_.begin() - 1;
  }

 private:
  std::vector<BlockId> starts_{0};
};

}  // namespace heddle::jit
