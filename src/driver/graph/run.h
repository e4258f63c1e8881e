// One launch of a graph, with the graphs that its kernels launch. Like a stream it has no thread: whoever
// ends a step starts those that it frees, unless another thread is already doing so.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "driver/graph/executable.h"

namespace heddle::driver {

struct Submission;

// Where a run stands among the observer's tasks. All are null in a plain run.
struct TaskPlace {
  TaskPointer parent;
  TaskPointer entry;                  // what its first steps follow, if anything
  std::shared_ptr<TaskPointer> exit;  // is given what follows its last ones, if that is wanted
};

class GraphRun final : public std::enable_shared_from_this<GraphRun> {
 public:
  // Returns true if it has ended already. Otherwise it calls `on_end` when it does.
  static bool start(GraphLaunch launch, Context& context, TaskPlace place, std::function<void()> on_end);
  GraphRun(Context& context, TaskPlace place, std::function<void()> on_end)
      : context_(context), place_(std::move(place)), on_end_(std::move(on_end)) {}

  // For its kernels. The first returns false if the graph has no such condition.
  bool set_condition(CUgraphConditionalHandle handle, unsigned value) const;
  void launch_now(Executable& graph, const TaskPointer& launcher);
  void launch_as_tail(Executable& graph);

 private:
  struct Step final : Completion {
    void complete() override;
    [[nodiscard]] Lineage lineage() const override;

    GraphRun* run = nullptr;
    uint32_t waiting = 0;  // for so many dependencies
    uint32_t stage = 0;    // how often it has started work or a body
    TaskPointer task;      // its latest
  };

  // Takes a step whose work has ended, or none for a graph that a kernel launched.
  void resume(std::optional<StepId> step);

  // Only the thread that has set `is_driven_` calls these. The first returns true if the run has ended.
  bool drive();
  void begin(GraphLaunch launch);
  void enter(ScopeId scope);
  void leave(ScopeId scope);
  void advance(StepId step);
  bool start_work(StepId step);
  bool start_body(StepId step);

  // These are for the observer, in run_order.cpp.
  [[nodiscard]] std::vector<TaskPointer> tasks_before(StepId step) const;
  [[nodiscard]] std::vector<TaskPointer> last_tasks(ScopeId scope, const TaskPointer& entry) const;
  [[nodiscard]] Submission submission(const Work& work, Context& context,
                                      std::span<const TaskPointer> after) const;
  [[nodiscard]] TaskPointer point_after(const std::vector<TaskPointer>& tasks) const;
  void pass(StepId step);  // one that has no work
  void join_launch();      // which has ended, with the graphs that it launched

  Context& context_;
  TaskPlace place_;
  std::function<void()> on_end_;
  std::shared_ptr<GraphRun> self_;  // until it ends
  GraphLaunch launch_;
  std::vector<Step> steps_;
  std::vector<uint32_t> unfinished_;  // steps, in each scope
  std::deque<StepId> ready_;

  std::mutex mutex_;
  bool is_driven_ = true;
  std::vector<StepId> resumed_;
  unsigned running_children_ = 0;
  unsigned launched_children_ = 0;
  std::vector<std::shared_ptr<TaskPointer>> exits_of_children_;
  std::deque<GraphLaunch> tails_;
  size_t own_tails_ = 0;  // the first of those, which the running graph has added
};

}  // namespace heddle::driver
