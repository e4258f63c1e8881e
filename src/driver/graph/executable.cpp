#include "driver/graph/executable.h"

#include "driver/context.h"
#include "driver/graph/memory.h"
#include "driver/graph/run.h"
#include "driver/graph/update.h"
#include "driver/observer.h"

namespace heddle::driver {
namespace {

std::vector<const Operation*> memory_nodes(const Plan& plan) {
  std::vector<const Operation*> nodes;
  for (const StepId step : plan.topology->memory_steps) nodes.push_back(plan.steps[step].operation.get());
  return nodes;
}

}  // namespace

std::shared_ptr<Executable> Executable::instantiate(Context& context, Graph& graph, uint64_t flags) {
  constexpr uint64_t kExclusive =
      CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH | CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
  require((flags & ~(kExclusive | CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)) == 0 &&
          (flags & kExclusive) != kExclusive);
  const auto earlier = graph.instance.lock();
  if (graph.is_unique() && earlier && earlier->is_open()) {
    throw Refusal(CUDA_ERROR_NOT_SUPPORTED,
                  "a graph with memory or conditional nodes can have only one executable graph at a time.");
  }
  require(graph.parent() == nullptr, CUDA_ERROR_NOT_SUPPORTED);
  Plan plan = make_plan(graph);
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) check_device_launch(plan);
  auto executable = open<Executable>(context, std::move(plan), flags);
  graph.instance = executable;
  return executable;
}

Executable::Executable(Context& context, Plan plan, uint64_t flags)
    : Object(&context), flags_(flags), plan_(std::make_shared<Plan>(std::move(plan))) {}

std::shared_ptr<const Plan> Executable::lend_plan() {
  const std::lock_guard lock(mutex_);
  is_lent_ = true;
  return plan_;
}

void Executable::upload() {
  reserve_graph_memory(memory_nodes(*lend_plan()));
  is_uploaded_ = true;
}

void Executable::launch(Stream& stream) {
  const std::lock_guard lock(launching_);
  const auto launch =
      std::make_shared<GraphLaunch>(GraphLaunch{shared_from_this(), lend_plan(), stream.priority()});
  const Plan& plan = *launch->plan;
  launch->memory =
      launch_graph_memory(memory_nodes(plan), has(CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH));
  for (const StepId step : plan.topology->event_steps) {
    driver::bind(launch->events.emplace(step, plan.steps[step].operation->works[0]).first->second);
  }
  is_uploaded_ = true;
  if (std::exchange(last_stream_, stream.id()) != stream.id() && last_end_)
    stream.submit(EventWait{nullptr, last_end_});
  last_end_ = std::make_shared<Marker>();
  stream.submit(Compound{[launch, end = last_end_](Context& context, Completion& completion) {
    const bool ended =
        GraphRun::start(std::move(*launch), context, {completion.lineage().task}, [end, &completion] {
          end->reach();
          completion.complete();
        });
    if (ended) end->reach();
    return ended;
  }});
  if (observer == nullptr) return;
  // That marker is reached before the launch's task has ended.
  last_end_ = std::make_shared<Marker>();
  stream.submit(EventRecord{nullptr, last_end_});
}

GraphLaunch Executable::begin_device_launch(int priority) {
  require(has(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) && is_uploaded_ && !is_claimed_.exchange(true));
  return {shared_from_this(), lend_plan(), priority};
}

StepId Executable::step_of(const Node& node) const {
  const auto found = plan_->topology->step_of.find(node.handle<CUgraphNode>());
  require(found != plan_->topology->step_of.end());
  return found->second;
}

StepId Executable::switchable_step(const Node& node) const {
  require(node.type() == CU_GRAPH_NODE_TYPE_KERNEL || node.type() == CU_GRAPH_NODE_TYPE_MEMCPY ||
          node.type() == CU_GRAPH_NODE_TYPE_MEMSET);
  return step_of(node);
}

Plan& Executable::edit() {
  if (is_lent_) plan_ = std::make_shared<Plan>(*plan_);
  is_lent_ = false;
  return *plan_;
}

void Executable::set(const Node& node, Operation operation) {
  const std::lock_guard lock(mutex_);
  const StepId step = step_of(node);
  const Operation& old = *plan_->steps[step].operation;
  const SharedOperation fresh = share(replacing(old, std::move(operation)));
  require(check_update(old, *fresh, flags_) == CU_GRAPH_EXEC_UPDATE_SUCCESS);
  edit().steps[step].operation = fresh;
}

void Executable::set_child(const Node& node, Graph& child) {
  const std::lock_guard lock(mutex_);
  require(node.type() == CU_GRAPH_NODE_TYPE_GRAPH);
  const ScopeId scope = plan_->topology->vertices[step_of(node)].first_body;
  require(update(scope, child).result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
}

bool Executable::is_enabled(const Node& node) const {
  const std::lock_guard lock(mutex_);
  return plan_->steps[switchable_step(node)].is_enabled;
}

void Executable::set_enabled(const Node& node, bool enabled) {
  const std::lock_guard lock(mutex_);
  const StepId step = switchable_step(node);
  edit().steps[step].is_enabled = enabled;
}

CUgraphExecUpdateResultInfo Executable::update(Graph& graph) {
  const std::lock_guard lock(mutex_);
  return update(0, graph);
}

CUgraphExecUpdateResultInfo Executable::update(ScopeId scope, Graph& graph) {
  Plan fresh;
  try {
    fresh = make_plan(graph);
  } catch (const GraphDefect& defect) {
    const bool is_cyclic = defect.result == CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    return {is_cyclic ? CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED : CU_GRAPH_EXEC_UPDATE_ERROR,
            defect.node};
  }
  const Pairing pairing = pair_steps(*plan_, scope, fresh, flags_);
  if (pairing.outcome.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return pairing.outcome;
  Plan& plan = edit();
  for (const auto& [old, step] : pairing.steps) plan.steps[old].operation = fresh.steps[step].operation;
  if (scope == 0) {
    plan.conditions.clear();
    plan.user_objects.clear();
  }
  plan.conditions.merge(fresh.conditions);
  plan.user_objects.insert(plan.user_objects.end(), fresh.user_objects.begin(), fresh.user_objects.end());
  return pairing.outcome;
}

}  // namespace heddle::driver
