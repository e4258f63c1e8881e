// The converged version follows the function's own control flow. So there a register that no yield or loop
// needs can stay with the host, and goes to the frame only if the warp is handed over.
#pragma once

#include <vector>

#include "jit/analysis/frame_plan.h"

namespace heddle::jit {

// By register.
std::vector<bool> find_transient_registers(const Graph& graph, const FramePlan& frame,
                                           const std::vector<unsigned>& strip_lanes, size_t registers);

}  // namespace heddle::jit
