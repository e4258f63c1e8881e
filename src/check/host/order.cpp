#include "check/host/order.h"

#include <algorithm>

namespace heddle::check {
namespace {

constexpr uint32_t kHostChain = 0;
constexpr uint64_t kHostFamily = 1;

uint64_t at(const Clock& clock, size_t chain) { return chain < clock.size() ? clock[chain] : 0; }

void raise(Clock& clock, size_t chain, uint64_t number) {
  if (clock.size() <= chain) clock.resize(chain + 1);
  clock[chain] = std::max(clock[chain], number);
}

void join(Clock& clock, const Clock& other) {
  if (clock.size() < other.size()) clock.resize(other.size());
  for (size_t chain = 0; chain < other.size(); ++chain) clock[chain] = std::max(clock[chain], other[chain]);
}

}  // namespace

// A chain goes on with any activity that follows its last, so there are only as many as run side by side.
uint32_t Order::choose_chain(std::span<const driver::TaskPointer> after, const Clock& known) {
  for (const auto& each : after) {
    const Activity& before = *Task::of(each).activity;
    if (last_[before.chain] == before.number) return before.chain;
  }
  for (uint32_t chain = kHostChain + 1; chain < last_.size(); ++chain) {
    if (at(known, chain) == last_[chain]) return chain;
  }
  if (last_.size() == kMostChains) return 1 + next_shared_++ % (kMostChains - 1);
  last_.push_back(0);
  return last_.size() - 1;
}

void Order::submit(Task& task, std::span<const driver::TaskPointer> after, const driver::TaskPointer& parent,
                   bool is_from_kernel, bool has_children) {
  Activity& activity = *task.activity;
  task.parent = parent;
  const std::lock_guard lock(mutex_);
  activity.clock = parent ? Task::of(parent).activity->clock : host_;
  if (is_from_kernel) {
    // To all others, it is a part of the kernel that launched it.
    const Activity& launcher = *Task::of(parent).activity;
    activity.chain = launcher.chain;
    activity.number = launcher.number;
    activity.family = launcher.family;
    return;
  }
  if (parent) {
    for (const auto& each : after) join(activity.clock, Task::of(each).done);  // a node's have ended
  } else {
    task.after.assign(after.begin(), after.end());
    ++host_[kHostChain];
  }
  activity.chain = choose_chain(after, activity.clock);
  activity.number = ++last_[activity.chain];
  raise(activity.clock, activity.chain, activity.number - 1);
  if (has_children) activity.family = ++last_family_;
}

void Order::start(Task& task) {
  Activity& activity = *task.activity;
  const std::vector<driver::TaskPointer> after = std::move(task.after);
  const std::lock_guard lock(mutex_);
  for (const auto& each : after) join(activity.clock, Task::of(each).done);
  raise(started_, activity.chain, activity.number);
}

void Order::end(Task& task, const driver::TaskPointer& awaited) {
  const driver::TaskPointer parent = std::move(task.parent);
  const Activity& activity = *task.activity;
  const std::lock_guard lock(mutex_);
  join(task.done, activity.clock);
  raise(task.done, activity.chain, activity.number);
  if (awaited) join(task.done, Task::of(awaited).done);
  if (parent) join(Task::of(parent).done, task.done);
}

void Order::host_follows(const Task& task) {
  const std::lock_guard lock(mutex_);
  join(host_, task.done);
}

void Order::host_may_follow(const Activity& running) {
  const std::lock_guard lock(mutex_);
  join(host_, running.clock);
  raise(host_, running.chain, running.number);
}

void Order::follow_everything(Task& task, bool only_the_host) {
  const std::lock_guard lock(mutex_);
  join(task.done, host_);
  ++host_[kHostChain];
  if (!only_the_host) join(task.done, started_);
}

void Order::place_host(Activity& activity) {
  count_as_host(activity);
  const std::lock_guard lock(mutex_);
  activity.chain = kHostChain;
  activity.number = host_[kHostChain];
  activity.clock = host_;
}

void Order::count_as_host(Activity& activity) {
  activity.is_host = true;
  activity.family = kHostFamily;
}

void Order::expose(const Task& task) {
  const std::lock_guard lock(mutex_);
  raise(exposed_, task.activity->chain, task.activity->number);
}

bool Order::host_follows_all_exposed() const {
  const std::lock_guard lock(mutex_);
  for (size_t chain = 0; chain < exposed_.size(); ++chain) {
    if (at(host_, chain) < exposed_[chain]) return false;
  }
  return true;
}

}  // namespace heddle::check
