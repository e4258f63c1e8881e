#include "driver/graph/plan.h"

#include <algorithm>

#include "driver/module/function.h"

namespace heddle::driver {
namespace {

// What the GPU can run with no help from the host.
bool runs_on_device(const Operation& operation) {
  switch (operation.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return operation.kernel() == nullptr || !operation.kernel()->function->resources().is_parent;
    case CU_GRAPH_NODE_TYPE_MEMCPY: {
      const auto& copy = operation.work<Copy>();
      return copy.source.kind && copy.destination.kind;
    }
    case CU_GRAPH_NODE_TYPE_MEMSET:
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_EMPTY: return true;
    default: return false;
  }
}

// Of what it cannot run. The card takes pageable memory to be another context's.
CUgraphInstantiateResult defect_of(const Operation& operation) {
  return operation.type == CU_GRAPH_NODE_TYPE_MEMCPY ? CUDA_GRAPH_INSTANTIATE_MULTIPLE_CTXS_NOT_SUPPORTED
                                                     : CUDA_GRAPH_INSTANTIATE_NODE_OPERATION_NOT_SUPPORTED;
}

void check_node(const Node& node, const Topology::Scope& scope) {
  const Operation& operation = *node.operation();
  const auto handle = node.handle<CUgraphNode>();
  if (scope.is_conditional && !operation.condition && !runs_on_device(operation)) {
    throw GraphDefect(
        defect_of(operation), handle,
        "the body of a conditional node may only have empty, child and conditional nodes, memsets, "
        "copies without pageable memory, and kernels without dynamic parallelism.");
  }
  if (operation.kernel() != nullptr && !operation.kernel()->function->is_open()) {
    throw GraphDefect(CUDA_GRAPH_INSTANTIATE_ERROR, handle,
                      "a graph has a kernel whose module or context is gone.");
  }
}

// Grids that run at the same time must not share a barrier.
SharedOperation own_copy(const SharedOperation& operation) {
  if (operation->kernel() == nullptr || !operation->kernel()->workspace) return operation;
  return share(with_attributes(*operation, operation->attributes));
}

void add_scope(const Graph& graph, ScopeId id, Topology& topology, Plan& plan) {
  topology.scopes[id].first = plan.steps.size();
  topology.scopes[id].end = plan.steps.size() + graph.nodes().size();
  const Topology::Scope scope = topology.scopes[id];
  for (const auto& node : graph.nodes()) {
    check_node(*node, scope);
    const auto step = static_cast<StepId>(plan.steps.size());
    const auto bodies = static_cast<uint32_t>(node->bodies().size());
    topology.vertices.push_back(
        {node->handle<CUgraphNode>(), id, static_cast<ScopeId>(topology.scopes.size()), bodies});
    topology.scopes.insert(
        topology.scopes.end(), bodies,
        {.parent = step, .is_conditional = scope.is_conditional || node->operation()->condition});
    topology.step_of.emplace(node->handle<CUgraphNode>(), step);
    plan.steps.push_back({own_copy(node->operation())});
  }
  StepId step = scope.first;
  for (const auto& node : graph.nodes()) {
    for (const Edge& edge : node->dependencies()) {
      const StepId before = topology.step_of.at(edge.node->handle<CUgraphNode>());
      topology.vertices[step].dependencies.push_back(before);
      topology.vertices[before].dependents.push_back(step);
    }
    ++step;
  }
}

void add_resources(const Graph& graph, Plan& plan) {
  for (const auto& [id, condition] : graph.conditions()) {
    if (!condition->has_node) {
      throw GraphDefect(CUDA_GRAPH_INSTANTIATE_CONDITIONAL_HANDLE_UNUSED, nullptr,
                        "a graph has a conditional handle that no node uses.");
    }
    plan.conditions.emplace(condition->handle_value(), condition);
  }
  for (const auto& [id, references] : graph.user_objects) plan.user_objects.push_back(references.kept);
}

// Each step that still waits has a dependency that does, so going back from one leads into a cycle.
[[noreturn]] void refuse_cycle(const Topology& topology, const std::vector<uint32_t>& waiting, StepId step) {
  std::vector<bool> seen(waiting.size());
  while (true) {
    seen[step] = true;
    const StepId before = *std::ranges::find_if(topology.vertices[step].dependencies,
                                                [&](StepId other) { return waiting[other] != 0; });
    if (seen[before]) break;
    step = before;
  }
  throw GraphDefect(CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE, topology.vertices[step].node,
                    "a graph's dependencies form a cycle.");
}

// Appends the scope's steps to a stack, so that they come off it in an order that they may run in.
void push_in_order(const Topology& topology, const Topology::Scope& scope, std::vector<uint32_t>& waiting,
                   std::vector<StepId>& stack) {
  std::vector<StepId> order;
  for (StepId step = scope.first; step < scope.end; ++step) {
    waiting[step] = topology.vertices[step].dependencies.size();
    if (waiting[step] == 0) order.push_back(step);
  }
  for (size_t next = 0; next < order.size(); ++next) {
    for (const StepId after : topology.vertices[order[next]].dependents) {
      if (--waiting[after] == 0) order.push_back(after);
    }
  }
  for (StepId step = scope.first; step < scope.end; ++step) {
    if (waiting[step] != 0) refuse_cycle(topology, waiting, step);
  }
  stack.insert(stack.end(), order.rbegin(), order.rend());
}

void order_steps(Topology& topology, const Plan& plan) {
  std::vector<uint32_t> waiting(plan.steps.size());
  std::vector<StepId> stack;
  push_in_order(topology, topology.scopes[0], waiting, stack);
  while (!stack.empty()) {
    const StepId step = stack.back();
    stack.pop_back();
    const Operation& operation = *plan.steps[step].operation;
    if (operation.is_memory_node()) topology.memory_steps.push_back(step);
    if (operation.type == CU_GRAPH_NODE_TYPE_EVENT_RECORD ||
        operation.type == CU_GRAPH_NODE_TYPE_WAIT_EVENT) {
      topology.event_steps.push_back(step);
    }
    const Topology::Vertex& vertex = topology.vertices[step];
    for (uint32_t i = 0; i < vertex.bodies; ++i)
      push_in_order(topology, topology.scopes[vertex.first_body + i], waiting, stack);
  }
}

}  // namespace

Plan make_plan(Graph& graph) {
  Plan plan;
  auto topology = std::make_shared<Topology>();
  topology->scopes.emplace_back();
  ScopeId scope = 0;  // tree() lists the graphs in the order in which add_scope() numbers them
  for (const auto& each : graph.tree()) {
    add_scope(*each, scope++, *topology, plan);
    add_resources(*each, plan);
  }
  order_steps(*topology, plan);
  plan.topology = std::move(topology);
  return plan;
}

void check_device_launch(const Plan& plan) {
  bool has_work = false;
  for (StepId step = 0; step < plan.steps.size(); ++step) {
    const Operation& operation = *plan.steps[step].operation;
    has_work |= !operation.works.empty();
    if (runs_on_device(operation)) continue;
    throw GraphDefect(
        defect_of(operation), plan.topology->vertices[step].node,
        "a graph for launch from the device may only have empty and child nodes, memsets, copies "
        "without pageable memory, and kernels without dynamic parallelism.");
  }
  require(has_work);
}

}  // namespace heddle::driver
