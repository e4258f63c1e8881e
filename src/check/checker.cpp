#include "check/checker.h"

#include <unistd.h>

#include "check/host/host_accesses.h"
#include "check/host/labels.h"
#include "check/host/library_operands.h"
#include "check/host/python_stack.h"
#include "check/host/result_use.h"
#include "check/host/transfers.h"
#include "check/kernel/kernels.h"
#include "driver/context.h"
#include "driver/module/function.h"
#include "driver/platform.h"

namespace heddle::check {
namespace {

using device::Address;
using driver::TaskPointer;

// What is known of the call that this thread is in.
struct Call {
  std::string_view name;
  uint64_t number = 0;
  Address freeing = 0;
  Address refused_address = 0;
  uint64_t refused_size = 0;
  device::Access refused_access = device::Access::Read;
  bool needs_guard = false;
};
thread_local Call current_call;

bool ends_context(std::string_view call) {
  return call == "cudaDeviceReset" || call == "cuCtxDestroy" || call == "cuCtxDetach" ||
         call == "cuDevicePrimaryCtxReset" || call == "cuDevicePrimaryCtxRelease";
}

class Checker final : public driver::Observer {
 public:
  Checker(Findings::Sink sink, ApiErrors::Describe describe_status)
      : findings_(std::move(sink)), errors_(findings_, describe_status) {}

  [[nodiscard]] bool wants_spaced_memory() const override { return true; }
  void driver_started() override { host_.start(); }
  jit::Instrumenter* instrumenter() override { return &kernels_.instrumenter(); }

  void entered(const driver::ApiCall& call) override {
    current_call = {.name = public_name(call.name), .number = current_call.number + 1};
    // Later in the call, the driver's locks would be held. Queries are many, and no report names them.
    if (call.name.find("Get") == std::string_view::npos) set_python_callers(capture_python_stack());
    thread_role().is_in_call = true;
  }

  void left(const driver::ApiCall& call, int status) override {
    if (status != CUDA_SUCCESS && status != CUDA_ERROR_NOT_READY) {
      failed(call, status);
    } else if (current_call.needs_guard) {
      host_.guard();
    } else if (ends_context(current_call.name)) {
      ledger_.excuse_pools();
    }
    thread_role().is_in_call = false;
    set_python_callers({});
  }

  void allocated(const driver::Allocation& allocation, const TaskPointer& point) override {
    ledger_.add(allocation, point ? Task::of(point).activity : caller_for(allocation), point != nullptr);
    host_.allocated(allocation);
  }

  void freed(const driver::Allocation& allocation) override {
    release(allocation.address, caller_for(allocation));
  }

  void exported(const driver::Allocation& allocation) override {
    memory_.define(allocation.address, allocation.size);
  }
  void freeing(Address address) override { current_call.freeing = address; }

  void refused_range(Address address, uint64_t size, device::Access access) override {
    current_call.refused_address = address;
    current_call.refused_size = size;
    current_call.refused_access = access;
  }

  TaskPointer submitted(const driver::Submission& submission) override {
    using Source = driver::Submission::Source;
    const driver::Work& work = submission.work;
    const auto task = std::make_shared<Task>();
    task->context = &submission.context;
    labels_.label(*task->activity, submission, current_call.name);
    const auto* kernel = std::get_if<driver::KernelLaunch>(&work);
    if (!submission.parent) host_.hear_talkers();
    order_.submit(*task, submission.after, submission.parent,
                  submission.source == Source::Child || submission.source == Source::Tail,
                  kernel != nullptr && kernel->function->resources().calls_runtime);
    flight_.submitted();
    if (submission.source != Source::Stream) return task;
    current_call.needs_guard |= host_.expose(*task, work);
    if (const auto* free = std::get_if<driver::Free>(&work))
      ledger_.queue_free(free->address, task->activity);
    return task;
  }

  void starting(const TaskPointer& pointer, const driver::Work& work) override {
    Task& task = Task::of(pointer);
    order_.start(task);
    flight_.started(task.activity, work);
    const bool has_failed = task.context->has_failed();
    if (const auto* free = std::get_if<driver::Free>(&work))
      release(free->address, has_failed ? nullptr : task.activity);
    if (has_failed) return;
    host_.before_work(work);
    follow_transfer(work, task.activity, ledger_, memory_);
  }

  void launching(const TaskPointer& task, const driver::KernelLaunch& /*work*/,
                 device::Launch& launch) override {
    launch.observer = kernels_.observe(launch, Task::of(task).activity);
    launch.on_finish = [finish = std::move(launch.on_finish)](std::optional<device::Failure> failure) {
      if (failure && Kernels::explains(failure->kind)) failure->message.clear();
      finish(std::move(failure));
    };
  }

  void reaching(const TaskPointer& task, const driver::Operand& operand, driver::Operand::Use use) override {
    follow_operand(operand, use, Task::of(task).activity, memory_, findings_);
  }

  void failed_to_reach(const TaskPointer& task, const driver::BadOperand& operand) override {
    findings_.add(explain(operand, *Task::of(task).activity, ledger_, memory_));
  }

  // It may tell the program's other threads, in ways that cannot be seen.
  void calling_host(const TaskPointer& task) override {
    const Activity& function = *Task::of(task).activity;
    order_.host_may_follow(function);
    host_.before_host_function();
    thread_role().host_function = &function;
  }

  void ended(const TaskPointer& pointer, const driver::Work& work, const TaskPointer& awaited) override {
    Task& task = Task::of(pointer);
    const auto* word = std::get_if<driver::WordOperation>(&work);
    const bool writes_word = word != nullptr && word->action == driver::WordOperation::Action::Write;
    const bool is_function = thread_role().host_function == task.activity.get();
    if (is_function) thread_role().host_function = nullptr;
    if (word != nullptr && !writes_word && !awaited) order_.follow_everything(task, false);
    if (task.activity->talks_to_host || is_function) order_.follow_everything(task, true);
    order_.end(task, awaited);
    if (task.activity->talks_to_host || (writes_word && word->word.kind != driver::MemoryKind::Device)) {
      order_.host_follows(task);
    }
    host_.after_work();
    flight_.ended(task.activity);
  }

  void host_waited(std::span<const TaskPointer> tasks) override {
    // A query whose answer is ignored has waited for nothing, and has succeeded by chance.
    const bool is_query = current_call.name.ends_with("Query") || current_call.name.ends_with("ElapsedTime");
    if (is_query && ignores_result(capture_call_stack())) return;
    for (const TaskPointer& task : tasks) order_.host_follows(Task::of(task));
    host_.host_waited();
  }

  void context_failed(const driver::Context& /*context*/, const device::Failure& /*failure*/) override {
    may_have_leaks_ = false;
    errors_.note_fault();
    findings_.flush();
  }

  [[nodiscard]] std::chrono::milliseconds patience_at_exit() const override {
    return std::chrono::seconds(3);
  }

  void exiting() override {
    host_.stand_down();
    findings_.flush();
  }

  // A program that gives up over an error does not clean up, and Python leaves what is still in use to the
  // process's end.
  void exited(int status) override {
    errors_.report_all();
    const bool has_given_up = status != 0 && (has_call_failed_ || !findings_.empty());
    if (!has_given_up && may_have_leaks_ && python_interpreter() == 0) {
      ledger_.report_leaks();
      kernels_.report_leaks();
    }
    findings_.flush();
  }

 private:
  ActivityPointer caller() {
    auto activity = std::make_shared<Activity>();
    activity->name = current_call.name;
    activity->called = capture_call_stack();
    host_.hear_talkers();
    order_.place_host(*activity);
    return activity;
  }

  // Null for what the driver makes and ends in its own time.
  ActivityPointer caller_for(const driver::Allocation& allocation) {
    const bool is_own =
        allocation.origin == driver::Origin::Internal && allocation.purpose != driver::Purpose::Array;
    return is_own || !thread_role().is_in_call ? nullptr : caller();
  }

  void release(Address address, const ActivityPointer& by) {
    if (ledger_.free(address, by)) host_.freed(address);
  }

  void failed(const driver::ApiCall& api, int status) {
    const Call& call = current_call;
    if (status != CUDA_ERROR_DEINITIALIZED) has_call_failed_ = true;
    const ActivityPointer by = caller();
    if (call.freeing != 0 &&
        (status == CUDA_ERROR_INVALID_VALUE || status == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED)) {
      return ledger_.report_refused_free(call.freeing, *by);
    }
    // The program has tried to clean up, from a destructor that ran too late.
    ledger_.excuse(call.freeing);
    if (status == CUDA_ERROR_DEINITIALIZED &&
        (ends_context(call.name) || call.name.find("Array") != std::string_view::npos)) {
      may_have_leaks_ = false;
    }
    std::optional<report::Finding> cause;
    if (call.refused_size != 0)
      cause = ledger_.explain_range(call.refused_address, call.refused_size, call.refused_access, *by);
    if (cause && cause->kind == report::FindingKind::UseAfterFree) {
      findings_.add(std::move(*cause));
      return;
    }
    const bool is_ignored = call.name.starts_with("__") || ignores_result(by->called);
    errors_.add({call.name, api.is_runtime, status, is_ignored, call.number, by->called, std::move(cause)});
  }

  // The crash may have left a lock taken, so the alarm ends a handler that would wait for ever.
  void save_before_death() {
    constexpr unsigned kSeconds = 5;
    const unsigned earlier = alarm(kSeconds);
    errors_.report_all();
    findings_.flush();
    alarm(earlier);
  }

  Findings findings_;
  ApiErrors errors_;
  Memory memory_{findings_, [](Address address) { return driver::platform().addresses.contains(address); }};
  Kernels kernels_{memory_, findings_};
  Ledger ledger_{memory_, findings_};
  Order order_;
  Labels labels_;
  Flight flight_;
  HostAccesses host_{{memory_, findings_, ledger_, order_, flight_, [this] { save_before_death(); }}};
  std::atomic<bool> may_have_leaks_ = true;
  std::atomic<bool> has_call_failed_ = false;
};

}  // namespace

std::unique_ptr<driver::Observer> make_checker(Findings::Sink sink, ApiErrors::Describe describe_status) {
  return std::make_unique<Checker>(std::move(sink), describe_status);
}

}  // namespace heddle::check
