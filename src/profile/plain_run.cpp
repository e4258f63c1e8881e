#include "profile/plain_run.h"

#include <new>

#include "device/failure_report.h"

namespace heddle::profile {

std::optional<device::Failure> run_plainly(const device::Launch& launch,
                                           std::unique_ptr<device::Cluster>& storage) {
  std::atomic<bool>& stopped = launch.environment->stopped;
  device::Failure failure{device::FaultKind::Stopped, ""};
  try {
    if (!storage) storage = std::make_unique<device::Cluster>();
    storage->prepare(launch);
    for (uint64_t index = 0; index < device::cluster_grid(launch).volume() && !stopped; ++index) {
      storage->start(index);
      while (storage->run() != device::Progress::None && !stopped) {
      }
    }
    if (!stopped) return std::nullopt;
  } catch (const device::KernelFailure& fault) {
    failure = fault.failure();
  } catch (const std::bad_alloc&) {
    failure = {device::FaultKind::OutOfMemory, "the host ran out of memory while running a kernel"};
  }
  stopped = true;
  storage.reset();
  return failure;
}

}  // namespace heddle::profile
