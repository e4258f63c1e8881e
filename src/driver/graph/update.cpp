#include "driver/graph/update.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <unordered_set>

#include "driver/module/function.h"

namespace heddle::driver {
namespace {

constexpr auto kSuccess = CU_GRAPH_EXEC_UPDATE_SUCCESS;
constexpr auto kTopologyChanged = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
constexpr auto kParametersChanged = CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;

bool is_line(const Extent& extent) { return extent.height == 1 && extent.depth == 1; }

auto layout_of(const Extent& extent, const Region& region) {
  return std::tuple(extent.width, extent.height, extent.depth, region.pitch, region.slice_pitch);
}

// The card cannot point a transfer at an allocation node's memory before that exists.
bool can_move(const Region& old, const Region& fresh) {
  return !fresh.is_planned || fresh.address == old.address;
}

CUgraphExecUpdateResult check_kernel(const Operation& old, const Operation& fresh, uint64_t flags) {
  if (old.kernel() == nullptr || fresh.kernel() == nullptr) return kSuccess;
  const auto& before = old.work<KernelLaunch>();
  const auto& after = fresh.work<KernelLaunch>();
  const jit::Resources& had = before.function->resources();
  const jit::Resources& needs = after.function->resources();
  const bool may_launch_graphs =
      had.launches_graphs || (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0;
  if (before.function->owner() != after.function->owner() || (needs.is_parent && !had.is_parent) ||
      (needs.launches_graphs && !may_launch_graphs)) {
    return CU_GRAPH_EXEC_UPDATE_ERROR_UNSUPPORTED_FUNCTION_CHANGE;
  }
  const bool priority_counts = (flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY) != 0;
  if (!before.workspace != !after.workspace ||
      (priority_counts && before.launch.priority != after.launch.priority)) {
    return CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED;
  }
  return kSuccess;
}

CUgraphExecUpdateResult check_copy(const Copy& old, const Copy& fresh) {
  if (!can_move(old.source, fresh.source) || !can_move(old.destination, fresh.destination))
    return CU_GRAPH_EXEC_UPDATE_ERROR;
  const auto same = [&](const Region& before, const Region& after) {
    return before.address == after.address && layout_of(old.extent, before) == layout_of(fresh.extent, after);
  };
  const bool fits = (is_line(old.extent) && is_line(fresh.extent)) ||
                    (same(old.source, fresh.source) && same(old.destination, fresh.destination));
  return fits ? kSuccess : kParametersChanged;
}

CUgraphExecUpdateResult check_fill(const Fill& old, const Fill& fresh) {
  if (!can_move(old.destination, fresh.destination)) return CU_GRAPH_EXEC_UPDATE_ERROR;
  const bool fits = (is_line(old.extent) && is_line(fresh.extent)) ||
                    (old.value_size == fresh.value_size &&
                     layout_of(old.extent, old.destination) == layout_of(fresh.extent, fresh.destination));
  return fits ? kSuccess : kParametersChanged;
}

bool is_same_kind(const Work& a, const Work& b) {
  const auto kind = [](const Work& work) {
    const auto& operation = std::get<WordOperation>(work);
    return std::pair(operation.action == WordOperation::Action::Write, operation.word.span);
  };
  return kind(a) == kind(b);
}

std::vector<StepId> exits_of(const Topology& topology, ScopeId scope) {
  std::vector<StepId> exits;
  for (StepId step = topology.scopes[scope].first; step < topology.scopes[scope].end; ++step) {
    if (topology.vertices[step].dependents.empty()) exits.push_back(step);
  }
  return exits;
}

class Pairer {
 public:
  Pairer(const Plan& old, const Plan& fresh, uint64_t flags)
      : old_(old), fresh_(fresh), flags_(flags), partners_(fresh.steps.size(), kUnpaired) {}

  Pairing run(ScopeId scope) {
    bool fits = pair_exits(scope, 0);
    for (size_t next = 0; fits && next < pairing_.steps.size(); ++next) fits = follow(pairing_.steps[next]);
    for (StepId step = 0; fits && step < partners_.size(); ++step) {
      const auto result =
          check_update(*old_.steps[partners_[step]].operation, *fresh_.steps[step].operation, flags_);
      fits = result == kSuccess || fail(result, node(step));
    }
    return std::move(pairing_);
  }

 private:
  static constexpr StepId kUnpaired = std::numeric_limits<StepId>::max();

  [[nodiscard]] CUgraphNode node(StepId fresh) const { return fresh_.topology->vertices[fresh].node; }

  bool fail(CUgraphExecUpdateResult result, CUgraphNode at = nullptr, CUgraphNode from = nullptr) {
    pairing_.outcome = {result, at, from};
    return false;
  }

  // Returns false if either has another partner.
  bool pair(StepId old, StepId fresh) {
    if (partners_[fresh] != kUnpaired) return partners_[fresh] == old;
    if (!taken_.insert(old).second) return false;
    partners_[fresh] = old;
    pairing_.steps.emplace_back(old, fresh);
    return true;
  }

  bool pair_exits(ScopeId old, ScopeId fresh) {
    const auto size = [](const Topology::Scope& scope) { return scope.end - scope.first; };
    if (size(old_.topology->scopes[old]) != size(fresh_.topology->scopes[fresh]))
      return fail(kTopologyChanged);
    const std::vector<StepId> before = exits_of(*old_.topology, old);
    const std::vector<StepId> after = exits_of(*fresh_.topology, fresh);
    if (after.size() > before.size())
      return fail(kTopologyChanged, node(after[after.size() - before.size() - 1]));
    if (after.size() < before.size()) return fail(kTopologyChanged);
    for (size_t i = 0; i < after.size(); ++i) pair(before[i], after[i]);
    return true;
  }

  bool follow(std::pair<StepId, StepId> steps) {
    const auto [old, fresh] = steps;
    const Topology::Vertex& before = old_.topology->vertices[old];
    const Topology::Vertex& after = fresh_.topology->vertices[fresh];
    if (before.dependencies.size() != after.dependencies.size()) return fail(kTopologyChanged, after.node);
    if (old_.steps[old].operation->type != fresh_.steps[fresh].operation->type) {
      return fail(CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, after.node);
    }
    if (before.bodies != after.bodies) return fail(CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED, after.node);
    for (size_t i = 0; i < after.dependencies.size(); ++i) {
      if (!pair(before.dependencies[i], after.dependencies[i]))
        return fail(kTopologyChanged, after.node, node(after.dependencies[i]));
    }
    for (uint32_t i = 0; i < after.bodies; ++i) {
      if (!pair_exits(before.first_body + i, after.first_body + i)) return false;
    }
    return true;
  }

  const Plan& old_;
  const Plan& fresh_;
  uint64_t flags_;
  std::vector<StepId> partners_;  // of the fresh steps
  std::unordered_set<StepId> taken_;
  Pairing pairing_;
};

}  // namespace

CUgraphExecUpdateResult check_update(const Operation& old, const Operation& fresh, uint64_t flags) {
  if (old.type != fresh.type) return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
  switch (old.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: return check_kernel(old, fresh, flags);
    case CU_GRAPH_NODE_TYPE_MEMCPY: return check_copy(old.work<Copy>(), fresh.work<Copy>());
    case CU_GRAPH_NODE_TYPE_MEMSET: return check_fill(old.work<Fill>(), fresh.work<Fill>());
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return std::ranges::equal(old.works, fresh.works, is_same_kind) ? kSuccess : kParametersChanged;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      return old.control == fresh.control ? kSuccess : CU_GRAPH_EXEC_UPDATE_ERROR_NOT_SUPPORTED;
    default: return kSuccess;
  }
}

Pairing pair_steps(const Plan& old, ScopeId scope, const Plan& fresh, uint64_t flags) {
  return Pairer(old, fresh, flags).run(scope);
}

}  // namespace heddle::driver
