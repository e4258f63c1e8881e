// The order of a graph's steps as the observer is told of it. Every step has a task, if only a point.
#include "driver/graph/memory.h"
#include "driver/graph/run.h"
#include "driver/stream/task.h"

namespace heddle::driver {

std::vector<TaskPointer> GraphRun::tasks_before(StepId step) const {
  if (steps_[step].task) return {steps_[step].task};
  const Topology& topology = *launch_.plan->topology;
  const Topology::Vertex& vertex = topology.vertices[step];
  std::vector<TaskPointer> tasks;
  for (const StepId before : vertex.dependencies) tasks.push_back(steps_[before].task);
  const TaskPointer& entry =
      vertex.scope != 0 ? steps_[topology.scopes[vertex.scope].parent].task : place_.entry;
  if (tasks.empty() && entry) tasks.push_back(entry);
  return tasks;
}

std::vector<TaskPointer> GraphRun::last_tasks(ScopeId scope, const TaskPointer& entry) const {
  const Topology& topology = *launch_.plan->topology;
  std::vector<TaskPointer> tasks;
  for (StepId step = topology.scopes[scope].first; step < topology.scopes[scope].end; ++step) {
    if (topology.vertices[step].dependents.empty()) tasks.push_back(steps_[step].task);
  }
  if (tasks.empty() && entry) tasks.push_back(entry);
  return tasks;
}

Submission GraphRun::submission(const Work& work, Context& context,
                                std::span<const TaskPointer> after) const {
  return {work, context, Submission::Source::Node, nullptr, after, place_.parent};
}

TaskPointer GraphRun::point_after(const std::vector<TaskPointer>& tasks) const {
  return pass_task(submission(EventWait{}, context_, tasks));
}

void GraphRun::pass(StepId step) {
  const Operation& operation = *launch_.plan->steps[step].operation;
  const std::vector<TaskPointer> before = tasks_before(step);
  if (operation.type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
    steps_[step].task = pass_task(submission(Free{operation.memory->address()}, context_, before));
    return;
  }
  steps_[step].task = point_after(before);
  if (operation.is_memory_node()) observer->allocated(allocation_of(operation.memory), steps_[step].task);
}

void GraphRun::join_launch() {
  std::vector<TaskPointer> tasks = last_tasks(0, place_.entry);
  for (const auto& exit : std::exchange(exits_of_children_, {})) tasks.push_back(*exit);
  place_.entry = point_after(tasks);
  if (place_.exit) *place_.exit = place_.entry;
}

}  // namespace heddle::driver
