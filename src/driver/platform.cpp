#include "driver/platform.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "driver/context.h"
#include "driver/memory/host.h"
#include "driver/observer.h"
#include "driver/pace.h"
#include "driver/scheduler.h"
#include "driver/visible_devices.h"

namespace heddle::driver {
namespace {

enum class Phase : uint8_t { Unborn, Running, Forked, Exiting };

std::atomic<Phase> phase = Phase::Unborn;
std::atomic<CUresult> failure = CUDA_SUCCESS;
Platform* instance = nullptr;

std::deque<Gpu> make_gpus(const device::Machine& machine) {
  std::vector<unsigned> slots(machine.gpus);
  std::iota(slots.begin(), slots.end(), 0);
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) slots = visible_slots(list, machine.gpus);
  require(!slots.empty(), CUDA_ERROR_NO_DEVICE);
  std::deque<Gpu> gpus;
  for (const unsigned slot : slots) gpus.emplace_back(machine.spec, static_cast<int>(gpus.size()), slot);
  return gpus;
}

device::Machine read_machine() {
  try {
    return device::machine_from_environment();
  } catch (const Error& error) {
    throw Refusal(CUDA_ERROR_NO_DEVICE, error.what());
  }
}

Platform* make_platform() {
  require(failure == CUDA_SUCCESS, failure);
  try {
    return new Platform(read_machine());
  } catch (const Refusal& refusal) {
    failure = refusal.status();
    throw;
  }
}

void wait_until_idle(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (Context* context : instance->contexts()) {
    while (!context->streams().is_idle() && std::chrono::steady_clock::now() < deadline) {
      let_work_run();
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
}

// Queued work is dropped, as on the card. Kernels get a moment to stop before exit destroys what they use;
// it is bounded because a host function may never return, or may be the caller.
void stop_at_exit() {
  if (phase != Phase::Running) return;
  if (observer != nullptr) wait_until_idle(observer->patience_at_exit());
  Phase running = Phase::Running;
  if (!phase.compare_exchange_strong(running, Phase::Exiting)) return;
  for (Context* context : instance->contexts()) context->abandon();
  wait_until_idle(std::chrono::milliseconds(500));
  if (observer != nullptr) observer->exiting();
}

// What a library's destructor registers is called after the destructors of all libraries.
[[gnu::destructor]] void tell_of_exit() {
  if (observer == nullptr || phase == Phase::Forked) return;
  on_exit([](int status, void*) { observer->exited(status); }, nullptr);
}

}  // namespace

Platform::Platform(device::Machine description)
    : machine(std::move(description)),
      gpus(make_gpus(machine)),
      addresses(observer != nullptr && observer->wants_spaced_memory()),
      pinned(Side::Host, nullptr, reach_of_all()),
      managed(Side::Host, nullptr, reach_of_all()),
      host_pools(nullptr),
      scheduler(make_scheduler(machine)) {}

Gpu& Platform::gpu(int ordinal) {
  require(static_cast<size_t>(ordinal) < gpus.size(), CUDA_ERROR_INVALID_DEVICE);
  return gpus[ordinal];
}

Reach Platform::reach_of_all() {
  Reach reach;
  for (Gpu& each : gpus) reach[&each] = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  return reach;
}

Context& Platform::add_context(Gpu& gpu, bool primary) {
  const std::lock_guard lock(mutex_);
  return *contexts_.emplace_back(open<Context>(gpu, primary));
}

std::vector<Context*> Platform::contexts() const {
  const std::lock_guard lock(mutex_);
  std::vector<Context*> all;
  all.reserve(contexts_.size());
  for (const auto& context : contexts_) all.push_back(context.get());
  return all;
}

void initialize() {
  if (phase == Phase::Unborn) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    if (instance == nullptr) {
      instance = make_platform();
      explain_host_faults(instance->addresses);
      pthread_atfork(nullptr, nullptr, [] { phase = Phase::Forked; });
      std::atexit(stop_at_exit);
      if (observer != nullptr) observer->driver_started();
      phase = Phase::Running;
    }
  }
  require_running();
}

CUresult initialization_failure() { return failure; }

void require_running() {
  switch (phase) {
    case Phase::Running: return;
    case Phase::Unborn: refuse(CUDA_ERROR_NOT_INITIALIZED);
    case Phase::Exiting: refuse(CUDA_ERROR_DEINITIALIZED);
    case Phase::Forked:
      throw Refusal(
          CUDA_ERROR_NOT_INITIALIZED,
          "this process was forked after its parent had used CUDA, so it cannot use CUDA, here or on "
          "a GPU. Fork before the first CUDA call, or exec a new program.");
  }
}

bool may_wait() { return phase == Phase::Unborn || phase == Phase::Running; }

Platform& platform() { return *instance; }

}  // namespace heddle::driver
