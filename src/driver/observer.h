// What the driver tells the tool that watches a run. It knows no such tool, and without one each hook
// costs a test for null.
//
// Work is told as tasks: a task is one start of one unit of Work. Its predecessors are those that the
// programming model gives it, whether or not they were still pending, so they are the same on every run.
// A task also follows all that the host had waited for when it, or its outermost parent, was submitted.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "device/launch.h"
#include "device/machine.h"
#include "driver/memory/allocation.h"
#include "driver/stream/work.h"

namespace heddle::jit {
class Instrumenter;
}

namespace heddle::driver {

class Stream;

// The observer derives from this. The driver keeps only the latest task of each stream, event and graph
// node, so a task must let go of its predecessors by its end, or a stream's would all stay alive.
class Task {
 public:
  virtual ~Task() = default;
};

struct Submission {
  enum class Source : uint8_t {
    Stream,  // an API call, on the calling thread
    Node,    // of the graph that `parent` runs, or of one that a kernel of that graph has launched
    Child,   // launched by the running grid of `parent`
    Tail,    // likewise, but it starts once that grid and all its children have ended
  };

  // An EventWait with no marker is only a point in the order, such as an empty node of a graph.
  const Work& work;
  Context& context;
  Source source = Source::Stream;
  const Stream* stream = nullptr;  // only for Source::Stream
  // It starts after these have ended. None is null, and the previous task of its own stream comes first.
  std::span<const TaskPointer> after;
  // For all other sources. The parent has started, and ends only after this task has.
  TaskPointer parent;
};

struct ApiCall {
  std::string_view name;  // lasts as long as the process
  bool is_runtime = false;
};

// Any thread may call a hook, and may hold the driver's locks, so a hook asks the driver only for what
// never changes. Hooks do not throw. A reference is valid during the call.
class Observer {
 public:
  virtual ~Observer() = default;

  // These are asked when the driver starts, at the first call that needs it.
  virtual std::unique_ptr<device::Scheduler> make_scheduler(const device::Machine& /*machine*/) {
    return nullptr;  // that of a plain run
  }
  // Whether allocations are to lie far apart, and freed addresses to stay unused for long.
  [[nodiscard]] virtual bool wants_spaced_memory() const { return false; }
  virtual void driver_started() {}

  // For every kernel that is compiled.
  virtual jit::Instrumenter* instrumenter() { return nullptr; }

  // The program's own calls. `status` is the one that it gets, or 0 if the function returns none. For a
  // library's function it is the driver's that its own stands for.
  virtual void entered(const ApiCall& /*call*/) {}
  virtual void left(const ApiCall& /*call*/, int /*status*/) {}

  // `point` is null, except for pools and graphs: only tasks that follow it may use that memory. A graph's
  // allocation is told when its node runs, and may replace one at its address that was never freed.
  virtual void allocated(const Allocation& /*allocation*/, const TaskPointer& /*point*/) {}
  // An end that takes effect at once. One in a stream's order is a task whose work is a Free, which this
  // call may repeat.
  virtual void freed(const Allocation& /*allocation*/) {}
  // Other processes may write to it from now on.
  virtual void exported(const Allocation& /*allocation*/) {}
  // The current call is to free this address, which has not been checked yet.
  virtual void freeing(Address /*address*/) {}
  // The current call is about to fail, since it names a range that is not all in one allocation.
  virtual void refused_range(Address /*address*/, uint64_t /*size*/, device::Access /*access*/) {}

  // Managed memory is to move to a GPU, or to the host (-1), at the point that the call submits next.
  virtual void prefetching(Address /*address*/, uint64_t /*size*/, int /*gpu*/) {}

  // Must not return null. Every task then starts and ends, without effect if its context has failed.
  virtual TaskPointer submitted(const Submission& submission) = 0;
  virtual void starting(const TaskPointer& /*task*/, const Work& /*work*/) {}
  // After starting(), and just before the scheduler gets the launch.
  virtual void launching(const TaskPointer& /*task*/, const KernelLaunch& /*work*/,
                         device::Launch& /*launch*/) {}
  // From a running library call, before it touches each operand, or fails its context over one.
  virtual void reaching(const TaskPointer& /*task*/, const Operand& /*operand*/, Operand::Use /*use*/) {}
  virtual void failed_to_reach(const TaskPointer& /*task*/, const BadOperand& /*operand*/) {}
  // On the thread of a host function, just before it is called. Its ended() comes on that thread too.
  virtual void calling_host(const TaskPointer& /*task*/) {}
  // Before any successor starts. `awaited` has ended too: it is the record that an EventWait waited for, or
  // the write that a WordOperation did. It is null if there is none, or if no task did that.
  virtual void ended(const TaskPointer& /*task*/, const Work& /*work*/, const TaskPointer& /*awaited*/) {}
  // The current call has shown the program that these have ended.
  virtual void host_waited(std::span<const TaskPointer> /*tasks*/) {}

  // What cudaEventElapsedTime returns for two records that have ended, in place of the host's time.
  virtual std::optional<float> milliseconds_between(const TaskPointer& /*start*/,
                                                    const TaskPointer& /*end*/) {
    return std::nullopt;
  }

  virtual void context_failed(const Context& /*context*/, const device::Failure& /*failure*/) {}

  // How long exit() lets queued work go on, which a plain run drops at once.
  [[nodiscard]] virtual std::chrono::milliseconds patience_at_exit() const { return {}; }
  // Work has stopped. The program's remaining destructors may still make calls, which fail.
  virtual void exiting() {}
  // After all destructors, Heddle's too. Neither hook is called in a forked child.
  virtual void exited(int /*status*/) {}
};

// Null in a plain run. It is set when the library is loaded, and never destroyed.
inline Observer* observer = nullptr;

}  // namespace heddle::driver
