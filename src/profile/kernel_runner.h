// Runs launches, through the timing model or as repeats, and keeps the log of their figures small.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "device/machine.h"
#include "profile/model/model.h"
#include "profile/profiler.h"
#include "profile/repeats.h"
#include "profile/timeline/timeline.h"

namespace heddle::profile {

// A launch on its way through the runner.
struct Flight {
  device::Launch launch;
  model::KernelResources resources;
  uint32_t gpu = 0;
  std::unique_ptr<model::KernelRun> run;

  // Once it has ended, one of these holds.
  std::optional<device::Failure> failure;
  KernelOutcome outcome;
};

// One thread at a time may use it.
class KernelRunner {
 public:
  struct Log {
    std::function<uint32_t(const report::Measurement&)> measurement;
    std::function<void(const report::KernelProgress&)> progress;
  };

  // The machine outlives it.
  KernelRunner(const device::Machine& machine, const Options& options, Log log);

  // Returns false if the kernel is only polling, and is to be advanced again later.
  bool advance(Flight& flight);

  // A copy or a fill has written the GPU's memory.
  void note_write(uint32_t gpu, device::Address address, uint64_t bytes);

 private:
  struct Shape {
    Repeats repeats;
    std::optional<KernelOutcome> last;  // that was modelled
    std::map<std::string, double> last_metrics;
    size_t number = 0;  // in order of first use; all from kMostShapes on have that one
  };

  struct Kernel {
    std::string name;
    std::string signature;
    std::map<report::LaunchShape, Shape> shapes;
    std::set<std::pair<size_t, int>> detailed;  // the shapes and classes of time whose detail is in the log
  };

  Kernel& kernel_of(const device::Launch& launch);
  Shape& shape_of(const device::Launch& launch);
  bool is_repeat(const device::Launch& launch);
  void start(Flight& flight);
  KernelOutcome record(const device::Launch& launch, report::KernelProfile profile);

  const device::Spec& spec_;
  Options options_;
  Log log_;
  std::deque<model::Gpu> gpus_;
  std::unique_ptr<device::Scheduler> workers_;

  std::map<std::pair<std::string, size_t>, Kernel> kernels_;  // by symbol and size of arguments
  const Shape* previous_ = nullptr;
  std::chrono::steady_clock::time_point progress_due_;
};

}  // namespace heddle::profile
