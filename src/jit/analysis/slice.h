// Finds the registers that bear on what a loop does: on whether it ends, and on its effects. The rest, such
// as a count of turns or the length of a sleep, can change for ever in a loop that is stuck.
#pragma once

#include <optional>
#include <vector>

#include "jit/analysis/graph.h"

namespace heddle::jit {

struct Slice {
  std::vector<bool> registers;
  bool reads_clock = false;
  bool calls = false;
};

// For lanes that are to resume at a block, of the outermost loop around it. Nothing if it is in no loop.
std::optional<Slice> slice_loop(const Graph& graph, BlockId resumed, size_t registers);

bool reads_clock(const ptx::Instruction& instruction);

}  // namespace heddle::jit
