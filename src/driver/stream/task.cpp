#include "driver/stream/task.h"

#include <map>
#include <mutex>

namespace heddle::driver {
namespace {

// The last value that a stream wrote to each word.
class WordWrites {
 public:
  void add(const WordOperation& write, TaskPointer task) {
    const std::lock_guard lock(mutex_);
    writes_[write.word.address] = {write.value, std::move(task)};
  }

  // Null if that value would not have ended the wait, so that something else must have.
  TaskPointer behind(WordOperation wait) {
    const std::lock_guard lock(mutex_);
    const auto found = writes_.find(wait.word.address);
    if (found == writes_.end()) return nullptr;
    wait.word.bytes = reinterpret_cast<std::byte*>(&found->second.first);
    return wait.attempt() ? found->second.second : nullptr;
  }

 private:
  std::mutex mutex_;
  std::map<Address, std::pair<uint64_t, TaskPointer>> writes_;
};

WordWrites& word_writes() {
  static auto* const instance = new WordWrites;
  return *instance;
}

TaskPointer awaited_by(const Work& work) {
  if (const auto* word = std::get_if<WordOperation>(&work)) return word_writes().behind(*word);
  const auto* wait = std::get_if<EventWait>(&work);
  if (wait == nullptr) return nullptr;
  if (wait->event) return wait->event->task_behind(wait->marker.get());
  return wait->marker ? wait->marker->task : nullptr;
}

// Stands between the work and whatever started it.
class TaskCompletion final : public Completion {
 public:
  TaskCompletion(TaskPointer task, const Work& work, Completion& starter)
      : task_(std::move(task)), work_(work), starter_(starter) {}

  void complete() override {
    Completion& starter = starter_;
    end();
    starter.complete();
  }

  [[nodiscard]] Lineage lineage() const override {
    Lineage lineage = starter_.lineage();
    lineage.task = task_;
    return lineage;
  }

  void end() {
    observer->ended(task_, work_, awaited_by(work_));
    delete this;
  }

 private:
  TaskPointer task_;
  const Work& work_;
  Completion& starter_;
};

// Work that releases others as it is done, and so must have been told to have ended before.
bool publish(const TaskPointer& task, const Work& work) {
  if (const auto* record = std::get_if<EventRecord>(&work)) {
    record->marker->task = task;
    observer->ended(task, work, nullptr);
    return true;
  }
  const auto* word = std::get_if<WordOperation>(&work);
  if (word == nullptr || word->action != WordOperation::Action::Write) return false;
  observer->ended(task, work, nullptr);
  word_writes().add(*word, task);
  return true;
}

}  // namespace

bool start_task(const TaskPointer& task, const Work& work, Context& context, Completion& completion,
                bool caller_waits) {
  observer->starting(task, work);
  if (publish(task, work)) return start(work, context, completion);
  auto* const between = new TaskCompletion(task, work, completion);
  if (!start(work, context, *between, nullptr, caller_waits)) return false;
  between->end();
  return true;
}

TaskPointer pass_task(const Submission& submission) {
  TaskPointer task = observer->submitted(submission);
  observer->starting(task, submission.work);
  observer->ended(task, submission.work, nullptr);
  return task;
}

}  // namespace heddle::driver
