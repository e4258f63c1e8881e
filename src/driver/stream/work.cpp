#include "driver/stream/work.h"

#include <atomic>
#include <type_traits>

#include "driver/context.h"
#include "driver/dynamic/family.h"
#include "driver/host_thread.h"
#include "driver/pace.h"
#include "driver/platform.h"
#include "driver/stream/task.h"

namespace heddle::driver {
namespace {

// A copy up to this size costs less than handing it to a worker.
constexpr size_t kLargestBriefTransfer = size_t{64} << 10;

template <class Word>
bool attempt_on(WordOperation::Action action, std::byte* bytes, Word value) {
  const std::atomic_ref word(*reinterpret_cast<Word*>(bytes));
  using enum WordOperation::Action;
  switch (action) {
    case Write: word = value; break;
    case AwaitAtLeast: return static_cast<std::make_signed_t<Word>>(word - value) >= 0;
    case AwaitEqual: return word == value;
    case AwaitAnd: return (word & value) != 0;
    case AwaitNor: return ~(word | value) != 0;
  }
  return true;
}

struct Starter {
  Context& context;
  Completion& completion;
  bool caller_waits;

  bool operator()(const KernelLaunch& work) const {
    if (context.has_failed()) return true;
    const Lineage lineage = completion.lineage();
    if (work.function->resources().calls_runtime && lineage.runtime == nullptr)
      return Family::start(work, context, completion);
    device::Launch launch = work.launch;
    launch.runtime = lineage.runtime;
    launch.device_graph = lineage.device_graph;
    launch.priority = lineage.priority.value_or(launch.priority);
    launch.grid_id = context.next_grid_id();
    launch.on_finish = [&owner = context, &done = completion](std::optional<device::Failure> failure) {
      if (failure) owner.fail(*failure);
      done.complete();
    };
    if (lineage.task) observer->launching(lineage.task, work, launch);
    platform().scheduler->submit(std::move(launch));
    return false;
  }

  template <class Transfer>
    requires std::is_same_v<Transfer, Copy> || std::is_same_v<Transfer, Fill>
  bool operator()(const Transfer& work) const {
    if (context.has_failed()) return true;
    if (pace() == nullptr && (caller_waits || work.extent.volume() <= kLargestBriefTransfer)) {
      work.run();
      return true;
    }
    platform().scheduler->post([&work, &done = completion] {
      work.run();
      done.complete();
    });
    return false;
  }

  bool operator()(const LibraryCall& work) const {
    if (context.has_failed()) return true;
    platform().scheduler->post([&work, &done = completion] {
      work.run(done.lineage().task);
      done.complete();
    });
    return false;
  }

  bool operator()(const HostCall& work) const {
    if (!may_wait()) return true;
    if (pace() == nullptr) {
      call_host(work);
      return false;
    }
    pace()->post([&work, *this] {
      pace()->count_host_functions(1);
      call_host(work);
    });
    return false;
  }

  void call_host(const HostCall& work) const {
    platform().host_functions.post([&work, *this] {
      context.environment().output.flush();
      host_thread().in_host_function = true;
      if (const TaskPointer task = completion.lineage().task) observer->calling_host(task);
      work.function(context.failure());
      completion.complete();
      if (pace() != nullptr) pace()->count_host_functions(-1);
      return true;
    });
  }

  bool operator()(const EventRecord& work) const {
    work.marker->reach();
    return true;
  }

  bool operator()(const EventWait& work) const {
    // A worker resumes the waiter, so that a long chain of waits does not grow the stack.
    return !work.marker || !work.marker->then([&done = completion] {
      platform().scheduler->post([&done] { done.complete(); });
    });
  }

  bool operator()(const WordOperation& work) const {
    if (context.has_failed() || work.attempt()) return true;
    platform().watcher.post([&work, *this] {
      if (!context.has_failed() && !work.attempt()) return false;
      completion.complete();
      return true;
    });
    return false;
  }

  bool operator()(const Free& work) const {
    work.release();
    return true;
  }

  bool operator()(const Compound& work) const { return work.start(context, completion); }
};

}  // namespace

WordOperation::WordOperation(Action what, Address address, uint64_t operand, unsigned size)
    : action(what), word(resolve({.address = address, .on_device = true}, {size})), value(operand) {
  require(address % size == 0);
}

bool WordOperation::attempt() const {
  return word.span == 4 ? attempt_on(action, word.bytes, static_cast<uint32_t>(value))
                        : attempt_on(action, word.bytes, value);
}

void bind(Work& work) {
  if (auto* record = std::get_if<EventRecord>(&work); record != nullptr && record->event) {
    record->marker = record->event->record();
  }
  if (auto* wait = std::get_if<EventWait>(&work); wait != nullptr && wait->event) {
    wait->marker = wait->event->latest();
  }
}

bool start(const Work& work, Context& context, Completion& completion, const TaskPointer& task,
           bool caller_waits) {
  if (task) return start_task(task, work, context, completion, caller_waits);
  try {
    return std::visit(Starter{context, completion, caller_waits}, work);
  } catch (const std::exception& error) {
    // The host is out of memory or threads, and there may be no caller to refuse.
    context.fail({device::FaultKind::OutOfMemory, std::string("cannot start queued work: ") + error.what()});
    return true;
  }
}

}  // namespace heddle::driver
