// The order of streams as the observer is told of it. What really holds work back (stream.cpp) forgets an
// item once it has ended; this does not.
#include <algorithm>

#include "driver/observer.h"
#include "driver/stream/stream.h"

namespace heddle::driver {
namespace {

void append(std::vector<TaskPointer>& tasks, const TaskPointer& task) {
  if (task) tasks.push_back(task);
}

void append(std::vector<TaskPointer>& tasks, const std::map<uint64_t, TaskPointer>& by_stream) {
  for (const auto& [stream, task] : by_stream) tasks.push_back(task);
}

}  // namespace

TaskPointer Stream::add_task(const Work& work, std::span<const TaskPointer> also_after) {
  std::vector<TaskPointer> after;
  append(after, last_task_);
  if (this != group_.gate_.get()) append(after, group_.gate_->last_task_);
  if (kind_ == Kind::Blocking) append(after, group_.legacy_->last_task_);
  if (kind_ == Kind::Legacy) append(after, std::exchange(group_.last_of_blocking_, {}));
  after.insert(after.end(), also_after.begin(), also_after.end());
  last_task_ = observer->submitted({.work = work, .context = context(), .stream = this, .after = after});
  (kind_ == Kind::Blocking ? group_.last_of_blocking_ : group_.last_of_others_)[id()] = last_task_;
  return last_task_;
}

std::vector<TaskPointer> Stream::last_tasks() const {
  std::vector<TaskPointer> tasks;
  if (observer == nullptr) return tasks;
  const std::lock_guard lock(group_.mutex_);
  append(tasks, last_task_);
  if (kind_ == Kind::Legacy) append(tasks, group_.last_of_blocking_);
  return tasks;
}

std::vector<TaskPointer> StreamGroup::last_tasks() const {
  std::vector<TaskPointer> tasks;
  if (observer == nullptr) return tasks;
  const std::lock_guard lock(mutex_);
  append(tasks, last_of_blocking_);
  append(tasks, last_of_others_);
  return tasks;
}

void StreamGroup::host_waited(std::vector<TaskPointer> tasks, const Stream* only) {
  if (observer == nullptr) return;
  observer->host_waited(tasks);
  // All later work follows these through the host, so the group need not remember them.
  std::ranges::sort(tasks);
  const std::lock_guard lock(mutex_);
  for (auto* last : {&last_of_blocking_, &last_of_others_}) {
    auto [entry, end] =
        only != nullptr ? last->equal_range(only->id()) : std::pair(last->begin(), last->end());
    while (entry != end)
      entry = std::ranges::binary_search(tasks, entry->second) ? last->erase(entry) : ++entry;
  }
}

}  // namespace heddle::driver
