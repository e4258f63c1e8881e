// The timing model of one GPU. It runs a kernel launch, with the results of a plain run, and predicts the
// card's time and counters for that launch on an otherwise idle GPU. docs/model.md says how.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "device/launch.h"
#include "report/profile/kernel_profile.h"

namespace heddle::profile::model {

// What the driver knows of a kernel, beyond its launch.
struct KernelResources {
  unsigned registers = 0;  // of each thread
  unsigned static_shared_bytes = 0;
  int shared_carveout = -1;  // the preferred percentage, or -1 for none
};

struct RunOptions {
  bool cold_caches = true;  // or else L2 holds what earlier launches and copies left there
  // Called now and then, on the running thread, with the blocks that have finished and all blocks.
  std::function<void(uint64_t, uint64_t)> on_progress;
  // The plain scheduler, for blocks outside the sample. With none they run on the calling thread, which
  // must not be one of this scheduler's.
  device::Scheduler* workers = nullptr;
  // About how many warp instructions and requests are simulated before the rest is sampled.
  uint64_t budget = 10'000'000;
};

// One launch. Any thread may advance it, one at a time.
class KernelRun {
 public:
  virtual ~KernelRun() = default;

  // Runs until the kernel has ended, and returns true; or returns false when its warps have long been
  // polling memory with no block ending, so that the caller can let other work run and then call again.
  virtual bool advance() = 0;

  // Once it has ended. After a fault Environment::stopped is set, as in a plain run, and there is no profile.
  [[nodiscard]] virtual std::optional<device::Failure> failure() const = 0;
  [[nodiscard]] virtual report::KernelProfile profile() const = 0;
};

// It holds what outlasts a launch: the contents of L2. Its runs may be in flight together, but no two calls
// on it or on them may overlap.
class Gpu {
 public:
  // The spec outlives it. `is_pinned` tells pinned memory, which is behind PCIe, from managed memory.
  explicit Gpu(const device::Spec& spec, std::function<bool(device::Address)> is_pinned = {});
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  // The launch has the plain kernel. Its `on_finish` is for the caller to call. The run ends before the Gpu.
  std::unique_ptr<KernelRun> start(const device::Launch& launch, const KernelResources& resources,
                                   RunOptions options);

  // A copy or a memset has written device memory, which leaves the last of those bytes in L2.
  void note_write(device::Address address, uint64_t bytes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::profile::model
