// A grid that calls the device runtime, with all the work that it launches. The family ends when the grid
// and its children have, and after them its tail launches, one by one. Each tail takes the grid's place in
// the same family, so a kernel can launch itself that way for ever.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "device/device_runtime.h"
#include "driver/dynamic/scratch.h"
#include "driver/module/launch.h"
#include "driver/stream/work.h"

namespace heddle::driver {

// A stream as a kernel names it.
struct DeviceStream {
  uint64_t handle;
  uint64_t block;  // the caller's, since each block has a default stream
};

// A parameter buffer, and the launch that it is for if that is known yet.
struct PendingLaunch {
  uint64_t size = 0;
  std::shared_ptr<Function> function;
  LaunchShape shape;
};

// Its methods are for the running grid's threads, and refuse with the status that those get.
class Family final : public device::DeviceRuntime, private Completion {
 public:
  // As start() in work.h.
  static bool start(const KernelLaunch& kernel, Context& context, Completion& completion);
  Family(Context& context, Completion& completion);

  uint64_t call(unsigned function, const device::ThreadCall& thread) override;

  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] GraphRun* graph() const { return inherited_.graph; }
  [[nodiscard]] const TaskPointer& task() const { return inherited_.task; }
  [[nodiscard]] Scratch& scratch() const { return *scratch_; }
  // The kernel that a function pointer in device code names.
  [[nodiscard]] std::shared_ptr<Function> kernel_at(Address address) const;

  Address lend_buffer(PendingLaunch launch);
  // Gives the launch and the bytes that were written for it.
  std::pair<PendingLaunch, std::vector<std::byte>> take_buffer(Address buffer);
  void submit(Work work, DeviceStream stream);

  enum class Handle : uint8_t { Stream, Event };
  uint64_t create(Handle kind);
  void destroy(Handle kind, uint64_t handle);
  void record(uint64_t event, DeviceStream stream);
  void await(uint64_t event, DeviceStream stream);

  // A thread is its block and its place in that.
  using Thread = std::pair<uint64_t, unsigned>;
  int last_error(Thread thread, bool clears);
  void set_last_error(Thread thread, int status);

 private:
  struct Child;
  // What a stream's next work waits for, or what an event stands for.
  using Frontier = std::vector<std::shared_ptr<Child>>;

  // What belongs to the running grid alone.
  struct Generation {
    std::shared_ptr<Function> function;
    std::map<std::pair<Handle, uint64_t>, Frontier> named;
    std::map<uint64_t, Frontier> default_streams;
    std::map<Address, PendingLaunch> buffers;
    std::map<Thread, int> errors;
    std::vector<Work> tails;
  };

  void complete() override;
  [[nodiscard]] Lineage lineage() const override;
  bool start_generation(Work work, const TaskPointer& task);
  [[nodiscard]] TaskPointer add_task(const Work& work, const Frontier* after) const;
  void run(Frontier ready);
  void retire(Child& child, Frontier& ready);

  // These need the lock.
  static std::shared_ptr<Child> find_blocker(const Frontier& frontier);
  Frontier& named(Handle kind, uint64_t handle);
  Frontier& frontier_of(DeviceStream stream);

  Context& context_;
  Completion& completion_;
  const Lineage inherited_;
  const uint64_t launch_limit_;
  const std::shared_ptr<Scratch> scratch_;
  std::shared_ptr<Family> self_;  // until it ends
  std::optional<Work> current_;   // the grid, or the tail that has taken its place
  std::deque<Work> later_tails_;

  std::mutex mutex_;
  uint64_t unfinished_ = 0;  // the grid and its children
  Generation generation_;
};

}  // namespace heddle::driver
