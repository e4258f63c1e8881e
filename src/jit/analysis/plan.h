// All that the analyses find out about a function, for the emitters to follow.
#pragma once

#include <optional>
#include <vector>

#include "jit/analysis/frame_plan.h"
#include "jit/analysis/graph.h"
#include "jit/analysis/roots.h"
#include "jit/analysis/shapes.h"
#include "jit/analysis/slopes.h"
#include "jit/analysis/subject.h"
#include "jit/analysis/warp_order.h"
#include "jit/tier.h"

namespace heddle::jit {

// A function is compiled in a general version, which runs any set of lanes, and unless it is long, also in
// a converged one, which runs all 32. That needs no masks, and more of its values are scalars. It hands over
// to the general version at the first branch that does diverge.
enum class Version : uint8_t { General, Converged };

struct Plan {
  Plan(Subject function, Tier which);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  [[nodiscard]] const Shapes& shapes_in(Version version) const {
    return version == Version::Converged && converged ? *converged : general;
  }
  [[nodiscard]] const Homes& homes_in(Version version) const {
    return version == Version::Converged ? frame.converged_homes : frame.homes;
  }
  // Whether only the converged version keeps the register in scalars.
  [[nodiscard]] bool differs(RegisterId reg) const {
    return general.of_register(reg) != shapes_in(Version::Converged).of_register(reg);
  }

  [[nodiscard]] bool stays_with_host(RegisterId reg, Version version) const {
    return version == Version::Converged && transient[reg];
  }

  // Whether a converged warp lets the others of its convoy have a turn when it comes to the block's end.
  [[nodiscard]] bool gives_way(BlockId id) const;

  // Those of the converged version are numbered after the others.
  [[nodiscard]] uint32_t resume_point(Version version, BlockId id) const;
  [[nodiscard]] std::pair<Version, BlockId> resumed_at(uint32_t point) const;

  const Tier tier;  // must not affect the graph, the shapes or the frame
  Subject subject;
  Graph graph;
  const Shapes general;
  const std::optional<Shapes> converged;
  const std::vector<Loop> innermost_loops;
  const std::vector<bool> strides_grid;  // by basic block
  const Segments segments;
  const FramePlan frame;
  const Roots roots;
  const Slopes slopes;
  const std::vector<bool> nan_bits_matter;  // by register
  const std::vector<unsigned> strip_lanes;  // by basic block
  const std::vector<bool> transient;        // by register
  const WarpOrder warp_order;
};

}  // namespace heddle::jit
