// Gives each task its place in the happens-before order, as a vector clock. All the program's threads count
// as one timeline, since the locks between them cannot be seen.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "check/activity.h"
#include "driver/observer.h"

namespace heddle::check {

using Clock = std::vector<uint64_t>;

struct Task final : driver::Task {
  std::shared_ptr<Activity> activity = std::make_shared<Activity>();
  std::vector<driver::TaskPointer> after;  // until it starts
  driver::TaskPointer parent;              // until it ends
  const driver::Context* context = nullptr;
  Clock done;  // all that has ended once it has

  static Task& of(const driver::TaskPointer& task) { return static_cast<Task&>(*task); }
};

// It is thread-safe.
class Order {
 public:
  // Beyond this many, chains are shared by activities that are not ordered, which may hide races among them.
  static constexpr size_t kMostChains = 256;

  // Numbers the task's activity. `has_children` if it is a kernel that may launch more.
  void submit(Task& task, std::span<const driver::TaskPointer> after, const driver::TaskPointer& parent,
              bool is_from_kernel, bool has_children);
  // Completes its clock.
  void start(Task& task);
  void end(Task& task, const driver::TaskPointer& awaited);

  // The host has learnt that the task has ended.
  void host_follows(const Task& task);
  // The task may signal to the host as it runs, so the host may know all that it does.
  void host_may_follow(const Activity& running);
  // The task has waited for a signal from memory, which anything that has started may have given.
  void follow_everything(Task& task, bool only_the_host);

  // Places something that the host does now.
  void place_host(Activity& activity);
  // Makes it unordered with nothing else that the host does.
  static void count_as_host(Activity& activity);

  // Notes a task that the host can race with.
  void expose(const Task& task);
  [[nodiscard]] bool host_follows_all_exposed() const;

 private:
  uint32_t choose_chain(std::span<const driver::TaskPointer> after, const Clock& known);

  mutable std::mutex mutex_;
  Clock host_{1};  // its own number grows at each submission
  Clock last_{0};  // of each chain
  Clock started_;
  Clock exposed_;
  uint32_t next_shared_ = 0;
  uint64_t last_family_ = 1;
};

}  // namespace heddle::check
