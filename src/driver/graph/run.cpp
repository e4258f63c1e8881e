#include "driver/graph/run.h"

#include "driver/context.h"
#include "driver/module/function.h"
#include "driver/platform.h"
#include "driver/stream/task.h"

namespace heddle::driver {
namespace {

// The card's limits on what the kernels of one graph launch.
constexpr unsigned kMostChildren = 120;
constexpr size_t kMostTails = 255;

std::optional<uint32_t> chosen_body(const Operation& operation, uint32_t bodies) {
  if (!operation.condition) return 0;
  const unsigned value = operation.condition->value();
  const uint32_t body = operation.control == CU_GRAPH_COND_TYPE_SWITCH ? value : (value != 0 ? 0 : 1);
  return body < bodies ? std::optional(body) : std::nullopt;
}

}  // namespace

bool GraphRun::start(GraphLaunch launch, Context& context, TaskPlace place, std::function<void()> on_end) {
  const auto run = std::make_shared<GraphRun>(context, std::move(place), std::move(on_end));
  run->begin(std::move(launch));
  run->self_ = run;
  return run->drive();
}

void GraphRun::Step::complete() { run->resume(static_cast<StepId>(this - run->steps_.data())); }

Lineage GraphRun::Step::lineage() const {
  const Executable& graph = *run->launch_.executable;
  Lineage lineage{.graph = run};
  if (graph.has(CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)) lineage.device_graph = graph.handle_value();
  if (!graph.has(CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)) lineage.priority = run->launch_.priority;
  return lineage;
}

void GraphRun::resume(std::optional<StepId> step) {
  const auto self = shared_from_this();
  {
    const std::lock_guard lock(mutex_);
    if (step) {
      resumed_.push_back(*step);
    } else {
      --running_children_;
    }
    if (std::exchange(is_driven_, true)) return;
  }
  if (drive()) on_end_();
}

bool GraphRun::drive() {
  while (true) {
    for (; !ready_.empty(); ready_.pop_front()) advance(ready_.front());
    const std::lock_guard lock(mutex_);
    if (!resumed_.empty()) {
      ready_.assign(resumed_.begin(), resumed_.end());
      resumed_.clear();
    } else if (unfinished_[0] != 0 || running_children_ != 0) {
      is_driven_ = false;
      return false;
    } else if (!tails_.empty()) {
      // A tail takes this run's place, so a graph can launch itself for ever.
      if (place_.parent) join_launch();
      tails_.front().executable->end_device_launch();
      begin(std::move(tails_.front()));
      tails_.pop_front();
      own_tails_ = launched_children_ = 0;
    } else {
      if (place_.exit) join_launch();
      launch_ = {};  // what it holds must be free before the host learns of the end
      self_.reset();
      return true;
    }
  }
}

void GraphRun::begin(GraphLaunch launch) {
  launch_ = std::move(launch);
  const Plan& plan = *launch_.plan;
  steps_ = std::vector<Step>(plan.steps.size());
  unfinished_.assign(plan.topology->scopes.size(), 0);
  for (const auto& [handle, condition] : plan.conditions) condition->begin_launch();
  enter(0);
}

void GraphRun::enter(ScopeId scope) {
  const Topology& topology = *launch_.plan->topology;
  const auto [first, end, parent, is_conditional] = topology.scopes[scope];
  unfinished_[scope] = end - first;
  for (StepId id = first; id < end; ++id) {
    Step& step = steps_[id];
    step.run = this;
    step.stage = 0;
    step.task = nullptr;
    step.waiting = topology.vertices[id].dependencies.size();
    if (step.waiting == 0) ready_.push_back(id);
  }
  if (first == end) leave(scope);
}

void GraphRun::leave(ScopeId scope) {
  if (scope == 0) return;
  const StepId parent = launch_.plan->topology->scopes[scope].parent;
  if (place_.parent) steps_[parent].task = point_after(last_tasks(scope, steps_[parent].task));
  ready_.push_back(parent);
}

// Called when the step may begin, and again whenever something that it started has ended.
void GraphRun::advance(StepId step) {
  const Topology::Vertex& vertex = launch_.plan->topology->vertices[step];
  if (vertex.bodies != 0 ? start_body(step) : start_work(step)) return;
  if (place_.parent && !steps_[step].task) pass(step);
  for (const StepId after : vertex.dependents) {
    if (--steps_[after].waiting == 0) ready_.push_back(after);
  }
  if (--unfinished_[vertex.scope] == 0) leave(vertex.scope);
}

// Both return true if the step now waits for what they started.
bool GraphRun::start_work(StepId step) {
  const auto& [operation, is_enabled] = launch_.plan->steps[step];
  const auto bound = launch_.events.find(step);
  while (is_enabled && steps_[step].stage < operation->works.size()) {
    const Work& own = operation->works[steps_[step].stage++];
    const auto* kernel = std::get_if<KernelLaunch>(&own);
    if (kernel != nullptr && !kernel->function->is_open()) {
      if (context_.has_failed()) break;
      context_.fail({device::FaultKind::InvalidProgramCounter,
                     "a graph launched a kernel whose module or context is gone"});
      break;
    }
    Context& context = kernel != nullptr ? kernel->function->context() : context_;
    const Work& work = bound != launch_.events.end() ? bound->second : own;
    if (place_.parent) steps_[step].task = observer->submitted(submission(work, context, tasks_before(step)));
    if (!driver::start(work, context, steps_[step], steps_[step].task)) return true;
  }
  return false;
}

bool GraphRun::start_body(StepId step) {
  const Topology::Vertex& vertex = launch_.plan->topology->vertices[step];
  const Operation& operation = *launch_.plan->steps[step].operation;
  const uint32_t stage = steps_[step].stage++;
  if (stage % 2 == 1) {
    if (operation.control != CU_GRAPH_COND_TYPE_WHILE || context_.has_failed()) return false;
    // A worker begins the next pass, so that a loop never holds up the thread that launched it.
    platform().scheduler->post([&loop = steps_[step]] { loop.complete(); });
    return true;
  }
  if (place_.parent && stage == 0) pass(step);
  const auto body = chosen_body(operation, vertex.bodies);
  if (body) enter(vertex.first_body + *body);
  return body.has_value();
}

bool GraphRun::set_condition(CUgraphConditionalHandle handle, unsigned value) const {
  const auto found = launch_.plan->conditions.find(handle);
  if (found == launch_.plan->conditions.end()) return false;
  found->second->set(value);
  return true;
}

void GraphRun::launch_now(Executable& graph, const TaskPointer& launcher) {
  std::unique_lock lock(mutex_);
  require(launched_children_ < kMostChildren && &graph != launch_.executable.get());
  GraphLaunch launch = graph.begin_device_launch(launch_.priority);
  ++launched_children_;
  ++running_children_;
  TaskPlace place{place_.parent};
  if (place.parent) place.exit = exits_of_children_.emplace_back(std::make_shared<TaskPointer>());
  lock.unlock();
  if (place.parent)
    place.entry = pass_task({EventWait{}, context_, Submission::Source::Child, nullptr, {}, launcher});
  const auto on_end = [this, child = launch.executable] {
    child->end_device_launch();
    resume(std::nullopt);
  };
  if (start(std::move(launch), context_, std::move(place), on_end)) on_end();
}

void GraphRun::launch_as_tail(Executable& graph) {
  const std::lock_guard lock(mutex_);
  require(tails_.size() < kMostTails);
  tails_.insert(tails_.begin() + static_cast<ptrdiff_t>(own_tails_),
                graph.begin_device_launch(launch_.priority));
  ++own_tails_;
}

}  // namespace heddle::driver
