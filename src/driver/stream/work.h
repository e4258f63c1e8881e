// One unit of a stream's work. It is checked when it is built, and can then be queued, or kept and
// started any number of times.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>

#include "device/launch.h"
#include "driver/memory/transfer.h"
#include "driver/stream/event.h"
#include "driver/stream/library_call.h"
#include "driver/stream/marker.h"

namespace heddle::driver {

class Function;
class GraphRun;

// What a kernel inherits from the graph or the grid that launches it.
struct Lineage {
  GraphRun* graph = nullptr;
  uint64_t device_graph = 0;  // that graph's handle, if kernels may launch it
  std::optional<int> priority;
  uint64_t held_launches = 0;  // device-side launches that cannot end before this one does
  device::DeviceRuntime* runtime = nullptr;
  TaskPointer task;  // whose work it is
};

// Told, on any thread, that work which was started has ended, well or not.
class Completion {
 public:
  virtual ~Completion() = default;
  virtual void complete() = 0;
  [[nodiscard]] virtual Lineage lineage() const { return {}; }
};

struct KernelLaunch {
  std::shared_ptr<Function> function;
  device::Launch launch;              // all but `grid_id` and `on_finish`
  std::shared_ptr<Buffer> workspace;  // of a cooperative launch
  bool may_start_early = false;       // before the kernel ahead of it has ended
};

struct HostCall {
  // It is given the context's sticky error, or success.
  std::function<void(CUresult)> function;
  CUDA_HOST_NODE_PARAMS plain{};  // what that calls, unless it is a stream callback
};

// bind() sets the marker of these two.
struct EventRecord {
  std::shared_ptr<Event> event;  // null for a record that the driver adds, of a marker of its own
  std::shared_ptr<Marker> marker;
};

struct EventWait {
  std::shared_ptr<Event> event;  // null for a wait that the driver adds, on a marker of its own
  std::shared_ptr<Marker> marker;
};

// A write of a word of memory, or a wait until it has some value.
struct WordOperation {
  enum class Action : uint8_t { Write, AwaitAtLeast, AwaitEqual, AwaitAnd, AwaitNor };

  WordOperation(Action what, Address address, uint64_t operand, unsigned size);
  // Returns false if it has to wait.
  [[nodiscard]] bool attempt() const;

  Action action;
  Region word;
  uint64_t value;
};

// The end of a stream-ordered allocation. `release` runs even in a context that has failed.
struct Free {
  Address address;
  std::function<void()> release;
};

// Work made of other work, such as the launch of a graph. `start` is as the function below.
struct Compound {
  std::function<bool(Context&, Completion&)> start;
};

using Work = std::variant<KernelLaunch, Copy, Fill, HostCall, EventRecord, EventWait, WordOperation, Free,
                          Compound, LibraryCall>;

// Fixes what the work's event stands for. Call it once for each start, when the program submits the work.
void bind(Work& work);

// Returns true if the work has ended already. Otherwise `completion` is told when it does, which may be
// before this returns, and until then the work must stay alive. In a context that has failed, work ends
// without effect. `caller_waits` lets a long copy take the calling thread.
bool start(const Work& work, Context& context, Completion& completion, const TaskPointer& task = nullptr,
           bool caller_waits = false);

}  // namespace heddle::driver
