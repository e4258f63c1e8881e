#include "jit/analysis/plan.h"

#include "jit/analysis/first_values.h"
#include "jit/analysis/grid_stride.h"
#include "jit/analysis/loop_exits.h"
#include "jit/analysis/nan_bits.h"
#include "jit/analysis/quotients.h"
#include "jit/analysis/row_pointers.h"
#include "jit/analysis/short_branches.h"
#include "jit/analysis/strip_width.h"
#include "jit/analysis/transients.h"

namespace heddle::jit {
namespace {

bool may_converge(const Subject& subject) {
  return !subject.is_instrumented && !is_long(subject.function) &&
         subject.block.volume() >= device::kWarpSize;
}

Graph prepare_graph(Subject& subject) {
  Graph graph = build_graph(subject.function);
  if (!subject.is_instrumented) remove_short_branches(graph, subject.registers.size());
  if (is_long(subject.function)) cut_long_blocks(graph);
  order_blocks(graph);
  if (may_converge(subject)) {
    set_first_values_apart(subject, graph);
    guess_quotients(subject, graph);
    split_row_pointers(subject, graph);
  }
  mark_polling_loops(graph, find_reach(subject.function, subject.kernel.reach));
  if (!subject.is_instrumented && !find_innermost_loops(graph).empty()) {
    settle_nans_after_loops(subject, graph);
    copy_at_loop_exits(subject, graph);
  }
  find_live_registers(graph, subject.registers.size());
  return graph;
}

std::optional<Shapes> find_converged_shapes(const Subject& subject, const Graph& graph,
                                            const Shapes& general) {
  if (!may_converge(subject)) return std::nullopt;
  Shapes shapes = Shapes::of_converged_warp(general, graph);
  // Handing over can turn scalars into a vector, and nothing else.
  for (RegisterId reg = 0; reg < subject.registers.size(); ++reg) {
    if (!general.of_register(reg).is_varying && general.of_register(reg) != shapes.of_register(reg))
      return std::nullopt;
  }
  return shapes;
}

}  // namespace

Plan::Plan(Subject function, Tier which)
    : tier(which),
      subject(std::move(function)),
      graph(prepare_graph(subject)),
      general(subject, graph),
      converged(find_converged_shapes(subject, graph, general)),
      innermost_loops(find_innermost_loops(graph)),
      strides_grid(find_grid_stride_loops(subject, graph, innermost_loops)),
      segments(subject.function, graph),
      frame(plan_frame(subject, graph, segments, general, shapes_in(Version::Converged))),
      roots(subject, graph),
      slopes(subject, graph),
      nan_bits_matter(find_where_nan_bits_matter(subject, graph)),
      strip_lanes(choose_strip_lanes(subject, graph, tier)),
      transient(find_transient_registers(graph, frame, strip_lanes, subject.registers.size())),
      warp_order(choose_warp_order(subject, graph, shapes_in(Version::Converged))) {}

bool Plan::gives_way(BlockId id) const {
  const BasicBlock& block = graph.blocks[id];
  if (block.ending != BasicBlock::Ending::Latch || !strides_grid[id] || warp_order == WarpOrder::None)
    return false;
  // They take turns anyway in a loop that polls or waits.
  return block.out_of_fuel == device::Yield::Preempted &&
         std::ranges::none_of(&graph.blocks[block.successors[0]], &block, &BasicBlock::may_yield);
}

uint32_t Plan::resume_point(Version version, BlockId id) const {
  const std::vector<BlockId>& points = frame.resume_points;
  return std::ranges::lower_bound(points, id) - points.begin() +
         (version == Version::Converged ? points.size() : 0);
}

std::pair<Version, BlockId> Plan::resumed_at(uint32_t point) const {
  const std::vector<BlockId>& points = frame.resume_points;
  return {point < points.size() ? Version::General : Version::Converged, points[point % points.size()]};
}

}  // namespace heddle::jit
