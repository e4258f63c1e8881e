#include "profile/kernel_runner.h"

#include <cmath>

#include "device/cluster.h"
#include "device/failure_report.h"
#include "device/timing.h"
#include "driver/platform.h"
#include "profile/model/plain_blocks.h"
#include "report/sources.h"
#include "support/demangle.h"

namespace heddle::profile {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kProgressInterval(250);
// Of launches whose times are within this ratio, only the first has its lines and blocks logged.
constexpr double kTimeClassRatio = 1.05;

report::LaunchShape launch_shape(const device::Launch& launch) {
  return {{launch.grid.x, launch.grid.y, launch.grid.z},
          {launch.block.x, launch.block.y, launch.block.z},
          launch.dynamic_shared_bytes};
}

bool is_pinned(device::Address address) {
  const auto allocation = driver::platform().allocations.find(address);
  return allocation == nullptr || allocation->kind == driver::MemoryKind::Pinned;
}

// On one thread, so that what atomics leave for later kernels is the same in every run.
std::optional<device::Failure> run_plainly(const device::Launch& launch) {
  device::Failure failure{device::FaultKind::Stopped, ""};
  try {
    model::run_plain(launch, 0, device::cluster_grid(launch).volume(), nullptr, {});
    if (!launch.environment->stopped) return std::nullopt;
  } catch (const device::KernelFailure& fault) {
    failure = fault.failure();
  } catch (const std::bad_alloc&) {
    failure = {device::FaultKind::OutOfMemory, "the host ran out of memory while running a kernel"};
  }
  launch.environment->stopped = true;
  return failure;
}

void drop_detail(report::KernelProfile& profile) {
  profile.blocks.clear();
  profile.lines.clear();
  profile.worst_global = profile.worst_shared = std::nullopt;
}

}  // namespace

KernelRunner::KernelRunner(const device::Machine& machine, const Options& options, Log log)
    : spec_(machine.spec),
      options_(options),
      log_(std::move(log)),
      workers_(device::make_worker_pool(machine.workers)) {
  for (unsigned gpu = 0; gpu < machine.gpus; ++gpu) gpus_.emplace_back(spec_, is_pinned);
}

void KernelRunner::note_write(uint32_t gpu, device::Address address, uint64_t bytes) {
  gpus_[gpu].note_write(address, bytes);
}

KernelRunner::Kernel& KernelRunner::kernel_of(const device::Launch& launch) {
  const auto [entry, is_new] = kernels_.try_emplace({launch.kernel->name, launch.parameters.size()});
  if (is_new) {
    entry->second.signature = demangle(launch.kernel->name);
    entry->second.name = report::name_without_signature(entry->second.signature);
  }
  return entry->second;
}

KernelRunner::Shape& KernelRunner::shape_of(const device::Launch& launch) {
  auto& shapes = kernel_of(launch).shapes;
  return shapes
      .try_emplace(launch_shape(launch), Shape{.number = std::min(shapes.size(), report::kMostShapes)})
      .first->second;
}

bool KernelRunner::is_repeat(const device::Launch& launch) {
  Shape& shape = shape_of(launch);
  const bool follows_itself = std::exchange(previous_, &shape) == &shape;
  if (options_.models_every_launch || launch.kernel->may_wait_for_other_blocks || !shape.last) return false;
  // A repeat leaves nothing in the model's L2, which the next kernel must not miss.
  const bool is_brief = shape.last->load.nanoseconds < spec_.timing->dispatch.empty_kernel_ns;
  return (options_.has_cold_caches || follows_itself || is_brief) && shape.repeats.admit(launch.parameters);
}

bool KernelRunner::advance(Flight& flight) {
  if (!flight.run && is_repeat(flight.launch)) {
    flight.failure = run_plainly(flight.launch);
    flight.outcome = shape_of(flight.launch).last.value_or(KernelOutcome());
    flight.outcome.is_repeat = true;
    return true;
  }
  if (!flight.run) start(flight);
  if (!flight.run->advance()) return false;
  flight.failure = flight.run->failure();
  if (!flight.failure) flight.outcome = record(flight.launch, flight.run->profile());
  flight.run.reset();
  return true;
}

void KernelRunner::start(Flight& flight) {
  progress_due_ = Clock::now() + kProgressInterval;
  const auto on_progress = [this, &kernel = kernel_of(flight.launch)](uint64_t finished, uint64_t blocks) {
    if (Clock::now() < progress_due_) return;
    progress_due_ = Clock::now() + kProgressInterval;
    log_.progress({kernel.name, finished, blocks});
  };
  flight.run = gpus_[flight.gpu].start(
      flight.launch, flight.resources,
      {.cold_caches = options_.has_cold_caches, .on_progress = on_progress, .workers = workers_.get()});
}

KernelOutcome KernelRunner::record(const device::Launch& launch, report::KernelProfile profile) {
  Kernel& kernel = kernel_of(launch);
  Shape& shape = shape_of(launch);
  shape.repeats.note_modelled(launch.parameters, profile.nanoseconds);
  if (shape.last && shape.last_metrics == profile.metrics) return *shape.last;

  const int time_class = static_cast<int>(std::log1p(profile.nanoseconds) / std::log(kTimeClassRatio));
  const bool has_detail = kernel.detailed.emplace(shape.number, time_class).second;
  if (!has_detail) drop_detail(profile);
  if (shape.number < report::kMostShapes) shape.last_metrics = profile.metrics;
  KernelOutcome outcome{
      .load = load_of(profile, spec_),
      .bytes_touched = static_cast<uint64_t>(profile.traffic.l2_to_sm + profile.traffic.sm_to_l2)};
  outcome.measurement =
      log_.measurement({kernel.name, kernel.signature, launch_shape(launch), std::move(profile), has_detail});
  shape.last = outcome;
  return outcome;
}

}  // namespace heddle::profile
