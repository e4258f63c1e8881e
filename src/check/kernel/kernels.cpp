#include "check/kernel/kernels.h"

#include <map>
#include <mutex>

#include "check/kernel/probes.h"
#include "jit/kernel.h"

namespace heddle::check {
namespace {

const FunctionProbes& probes_of(const device::Routine& routine) {
  return static_cast<const FunctionProbes&>(*static_cast<const jit::CompiledRoutine&>(routine).probes);
}

class LaunchChecker final : public device::LaunchObserver {
 public:
  LaunchChecker(Commons& commons, Serials serials) : commons_(commons), serials_(std::move(serials)) {}

  std::unique_ptr<device::ClusterObserver> watch(device::Cluster& cluster,
                                                 std::unique_ptr<device::ClusterObserver> previous) override {
    if (previous == nullptr) previous = std::make_unique<ClusterChecker>(commons_);
    static_cast<ClusterChecker&>(*previous).start(cluster, serials_, locks_);
    return previous;
  }

 private:
  Commons& commons_;
  const Serials serials_;
  LockLog locks_;
};

}  // namespace

class Kernels::State final : public jit::Instrumenter {
 public:
  State(Memory& memory, Findings& findings) : commons{memory, findings} {}

  std::unique_ptr<jit::Probes> instrument(ptx::Function& function, const jit::Setting& setting) override {
    const std::shared_ptr<CheckedKernel> kernel = kernel_of(setting);
    return std::make_unique<FunctionProbes>(kernel, check::instrument(function, setting, kernel->arguments));
  }

  Commons commons;

 private:
  std::shared_ptr<CheckedKernel> kernel_of(const jit::Setting& setting) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<CheckedKernel> kernel = kernels_[&setting.kernel].lock();
    if (kernel == nullptr)
      kernels_[&setting.kernel] = kernel = std::make_shared<CheckedKernel>(setting.module, setting.kernel);
    return kernel;
  }

  std::mutex mutex_;
  std::map<const jit::KernelLayout*, std::weak_ptr<CheckedKernel>> kernels_;
};

Kernels::Kernels(Memory& memory, Findings& findings) : state_(std::make_unique<State>(memory, findings)) {}
Kernels::~Kernels() = default;

jit::Instrumenter& Kernels::instrumenter() { return *state_; }

std::shared_ptr<device::LaunchObserver> Kernels::observe(const device::Launch& launch,
                                                         ActivityPointer activity) {
  auto actor =
      std::make_shared<CheckedLaunch>(launch, probes_of(*launch.kernel->entry).kernel, std::move(activity));
  // In a grid larger than this, distant blocks pass for one.
  const uint64_t most = kSweepInterval - kSweepInterval % launch.cluster.volume();
  return std::make_shared<LaunchChecker>(
      state_->commons, state_->commons.memory.enlist(
                           {.count = std::min(launch.grid.volume(), most), .actor = std::move(actor)}));
}

bool Kernels::explains(device::FaultKind fault) {
  using enum device::FaultKind;
  return fault == IllegalAddress || fault == MisalignedAddress || fault == Deadlock;
}

void Kernels::report_leaks() { KernelHeap::report_leaks(state_->commons.memory, state_->commons.findings); }

const Site& site_at(const device::Split& split, uint32_t instruction) {
  return probes_of(*split.top().routine).sites[instruction];
}

}  // namespace heddle::check
