#include "jit/analysis/transients.h"

namespace heddle::jit {

std::vector<bool> find_transient_registers(const Graph& graph, const FramePlan& frame,
                                           const std::vector<unsigned>& strip_lanes, size_t registers) {
  std::vector<bool> is_transient(registers, true);
  const auto rule_out = [&](const IdSet& some) {
    for (const RegisterId reg : some) is_transient[reg] = false;
  };
  for (const BlockId id : frame.resume_points) rule_out(graph.blocks[id].live_in);
  for (BlockId id = 0; id < graph.blocks.size(); ++id) {
    if (strip_lanes[id] == device::kWarpSize) continue;
    rule_out(graph.blocks[id].live_in);
    rule_out(graph.blocks[id].live_out);
  }
  return is_transient;
}

}  // namespace heddle::jit
