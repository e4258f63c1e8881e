#include "profile/profiler.h"

#include <pthread.h>

#include <map>
#include <mutex>
#include <utility>

#include "driver/context.h"
#include "driver/host_thread.h"
#include "driver/module/function.h"
#include "driver/observer.h"
#include "driver/platform.h"
#include "profile/kernel_runner.h"
#include "profile/nvtx.h"
#include "profile/serial_scheduler.h"
#include "profile/timeline/timeline.h"
#include "support/environment.h"

namespace heddle::profile {
namespace {

using driver::TaskPointer;
using Lock = std::lock_guard<std::mutex>;

Job& job_of(const TaskPointer& task) { return static_cast<Job&>(*task); }

// What the call that a thread is in has done so far.
struct CallState {
  std::shared_ptr<Job> submitted;
  std::optional<Prefetch> prefetch;
};

class Profiler final : public driver::Observer, public RangeListener {
 public:
  explicit Profiler(Options options) : options_(std::move(options)) {}

  // The child of a fork that comes before the first CUDA call may use CUDA, and is a process of its own.
  void lock_for_fork() { mutex_.lock(); }
  void unlock_after_fork(bool is_child) {
    if (is_child && !timeline_) log_.reset();
    is_mute_ = is_mute_ || (is_child && timeline_);
    mutex_.unlock();
  }

  std::unique_ptr<device::Scheduler> make_scheduler(const device::Machine& machine) override {
    const Lock lock(mutex_);
    machine_ = machine;
    timeline_.emplace(machine_.spec, machine_.gpus, log(), clocks_);
    runner_.emplace(machine_, options_,
                    KernelRunner::Log{[this](const report::Measurement& measurement) {
                                        const Lock inner(mutex_);
                                        return log().add(measurement);
                                      },
                                      [this](const report::KernelProgress& progress) {
                                        const Lock inner(mutex_);
                                        log().add(progress);
                                        log().flush();
                                      }});
    auto scheduler = std::make_unique<SerialScheduler>(
        [this](device::Launch launch) { return prepare(std::move(launch)); });
    scheduler_ = scheduler.get();
    return scheduler;
  }

  void entered(const driver::ApiCall& /*call*/) override {
    if (may_wait()) scheduler_.load()->poll();
    const Lock lock(mutex_);
    HostClock& clock = clocks_.of_this_thread();
    clock.call_start = clock.now;
  }

  void left(const driver::ApiCall& call, int /*status*/) override {
    if (!may_wait()) return;
    scheduler_.load()->settle();
    const Lock lock(mutex_);
    HostClock& clock = clocks_.of_this_thread();
    if (const auto job = std::exchange(calls_[clock.thread], {}).submitted) timeline_->return_from(*job);
    if (clock.now > clock.call_start) {
      log().add(report::Span{.kind = report::SpanKind::Call,
                             .name = std::string(call.name.substr(call.name.find_first_not_of('_'))),
                             .start = clock.call_start,
                             .end = clock.now,
                             .lane = clock.thread});
    }
    log().flush();
  }

  void allocated(const driver::Allocation& allocation, const TaskPointer& /*point*/) override {
    const Lock lock(mutex_);
    timeline_->allocate(allocation);
  }

  void freed(const driver::Allocation& allocation) override {
    const Lock lock(mutex_);
    timeline_->free(allocation);
  }

  void prefetching(device::Address address, uint64_t size, int gpu) override {
    const Lock lock(mutex_);
    calls_[clocks_.of_this_thread().thread].prefetch = {address, size, gpu < 0 ? kPinned : gpu};
  }

  TaskPointer submitted(const driver::Submission& submission) override {
    const Lock lock(mutex_);
    std::shared_ptr<Job> job = timeline_->submit(submission);
    if (submission.stream != nullptr) {
      CallState& call = calls_[clocks_.of_this_thread().thread];
      job->prefetch = std::exchange(call.prefetch, std::nullopt);
      if (!call.submitted || !std::holds_alternative<driver::EventWait>(submission.work))
        call.submitted = job;
    }
    return job;
  }

  void starting(const TaskPointer& task, const driver::Work& work) override {
    if (std::holds_alternative<driver::HostCall>(work)) scheduler_.load()->hold();
    const Lock lock(mutex_);
    timeline_->start(job_of(task), work);
  }

  void launching(const TaskPointer& task, const driver::KernelLaunch& work, device::Launch& launch) override {
    const jit::Resources& resources = work.function->resources();
    const model::KernelResources known{resources.registers, resources.static_shared_bytes,
                                       work.function->settings().shared_carveout};
    const Lock lock(mutex_);
    launching_[{launch.environment, launch.grid_id}] = {task, known};
  }

  void ended(const TaskPointer& task, const driver::Work& work, const TaskPointer& awaited) override {
    if (std::holds_alternative<driver::HostCall>(work)) {
      // That thread comes to this once it has started the function's successors.
      driver::platform().host_functions.post([this] {
        scheduler_.load()->release();
        return true;
      });
    }
    if (const auto* copy = std::get_if<driver::Copy>(&work)) note_write(job_of(task), copy->destination);
    if (const auto* fill = std::get_if<driver::Fill>(&work)) note_write(job_of(task), fill->destination);
    const Lock lock(mutex_);
    timeline_->end(job_of(task), work, awaited ? &job_of(awaited) : nullptr);
  }

  void host_waited(std::span<const TaskPointer> tasks) override {
    const Lock lock(mutex_);
    timeline_->wait_for(tasks);
  }

  std::optional<float> milliseconds_between(const TaskPointer& start, const TaskPointer& end) override {
    if (!start || !end) return std::nullopt;
    const Lock lock(mutex_);
    return static_cast<float>((job_of(end).end - job_of(start).end) * 1e-6);
  }

  void exited(int /*status*/) override {
    const Lock lock(mutex_);
    while (!ranges_.empty()) end_range(ranges_.begin()->first);
    if (log_) log_->flush();
  }

  uint64_t range_started(std::string name) override {
    const Lock lock(mutex_);
    const HostClock& clock = clocks_.of_this_thread();
    ranges_[++last_range_] = {
        .kind = report::SpanKind::Range, .name = std::move(name), .start = clock.now, .lane = clock.thread};
    return last_range_;
  }

  void range_ended(uint64_t range) override {
    const Lock lock(mutex_);
    end_range(range);
  }

 private:
  struct Launching {
    TaskPointer task;
    model::KernelResources resources;
  };

  report::ProfileWriter& log() { return log_ ? *log_ : log_.emplace(options_.records); }

  [[nodiscard]] bool may_wait() const {
    return scheduler_ != nullptr && driver::may_wait() && !driver::host_thread().in_host_function;
  }

  void end_range(uint64_t range) {
    auto entry = ranges_.extract(range);
    if (!entry || is_mute_) return;
    entry.mapped().end = std::max(entry.mapped().start, clocks_.of_this_thread().now);
    log().add(entry.mapped());
  }

  void note_write(const Job& job, const driver::Region& region) {
    if (options_.has_cold_caches || region.kind != driver::MemoryKind::Device) return;
    const uint32_t gpu = region.context != nullptr ? region.context->gpu().ordinal() : job.gpu;
    scheduler_.load()->post([this, gpu, address = region.address, bytes = region.span] {
      runner_->note_write(gpu, address, bytes);
    });
  }

  SerialScheduler::Step prepare(device::Launch launch) {
    const Lock lock(mutex_);
    const Launching known = std::move(launching_.extract({launch.environment, launch.grid_id}).mapped());
    auto flight =
        std::make_shared<Flight>(Flight{std::move(launch), known.resources, job_of(known.task).gpu});
    return [this, flight, task = known.task](SerialScheduler::Occasion occasion) {
      if (!runner_->advance(*flight)) return false;
      if (!flight->failure) {
        flight->outcome.has_waited = occasion == SerialScheduler::Occasion::News;
        const Lock inner(mutex_);
        timeline_->place_kernel(job_of(task), flight->launch, flight->outcome);
      }
      flight->launch.on_finish(std::move(flight->failure));
      return true;
    };
  }

  const Options options_;
  device::Machine machine_;
  std::atomic<SerialScheduler*> scheduler_ = nullptr;
  std::optional<KernelRunner> runner_;  // only the scheduler's thread uses it

  std::mutex mutex_;  // for all below
  std::optional<report::ProfileWriter> log_;
  bool is_mute_ = false;  // the log is a parent's
  HostClocks clocks_;
  std::optional<Timeline> timeline_;
  std::map<uint32_t, CallState> calls_;  // by thread
  std::map<std::pair<const device::Environment*, uint64_t>, Launching> launching_;
  std::map<uint64_t, report::Span> ranges_;  // the open ones
  uint64_t last_range_ = 0;
};

Profiler* profiler = nullptr;

}  // namespace

driver::Observer* profiler_from_environment() {
  const std::optional<std::string> records = environment_variable(report::kProfileVariable);
  if (!records) return nullptr;
  profiler =
      new Profiler({.records = *records,
                    .has_cold_caches = !environment_variable(report::kWarmCachesVariable),
                    .models_every_launch = environment_variable(report::kEveryLaunchVariable).has_value()});
  pthread_atfork([] { profiler->lock_for_fork(); }, [] { profiler->unlock_after_fork(false); },
                 [] { profiler->unlock_after_fork(true); });
  listen_to_nvtx(*profiler);
  return profiler;
}

}  // namespace heddle::profile
