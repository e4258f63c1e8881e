// Gives each register that outlives a basic block a place in the routine's frame. Registers that are
// never needed at the same time share one.
#pragma once

#include <cstdint>
#include <vector>

#include "device/routine.h"
#include "jit/analysis/segments.h"
#include "jit/analysis/shapes.h"

namespace heddle::jit {

// The offsets of each register. A varying one has one. Any other has a base for each row, and then a
// headroom for each if it may overflow; or none if its base is known.
using Homes = std::vector<std::vector<uint32_t>>;

struct FramePlan {
  device::FrameLayout layout{};
  Homes homes;
  Homes converged_homes;                            // the same, wherever a register has the same shape
  std::vector<uint32_t> waiting_masks;              // by basic block, for those where lanes may wait
  std::vector<BlockId> resume_points;               // the first is the entry
  std::vector<std::vector<uint32_t>> live_scalars;  // by resume point
};

FramePlan plan_frame(const Subject& subject, const Graph& graph, const Segments& segments,
                     const Shapes& shapes, const Shapes& converged);

// The most 32-bit words that are live at once: about what the card would need in registers.
uint32_t peak_live_words(const ptx::Function& function, const Graph& graph);

}  // namespace heddle::jit
