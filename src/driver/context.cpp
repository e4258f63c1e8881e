#include "driver/context.h"

#include <algorithm>
#include <limits>
#include <thread>

#include "driver/observer.h"
#include "driver/platform.h"

namespace heddle::driver {
namespace {

// What a context takes of the card, so that not all of it is ever free.
constexpr uint64_t kOwnBytes = kPageSize;

// The architecture's limit on a thread's local memory.
constexpr uint64_t kLargestStack = uint64_t{512} << 10;

// The driver raises smaller limits to these.
constexpr uint64_t kSmallestPrintBuffer = uint64_t{512} << 10;
constexpr uint64_t kSmallestHeap = uint64_t{4} << 20;

CUresult status_of(device::FaultKind kind) {
  using enum device::FaultKind;
  switch (kind) {
    case IllegalAddress:
    case StackOverflow: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case MisalignedAddress: return CUDA_ERROR_MISALIGNED_ADDRESS;
    case InvalidAddressSpace: return CUDA_ERROR_INVALID_ADDRESS_SPACE;
    case IllegalInstruction: return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case InvalidProgramCounter: return CUDA_ERROR_INVALID_PC;
    case Assert: return CUDA_ERROR_ASSERT;
    case Deadlock: return CUDA_ERROR_LAUNCH_TIMEOUT;
    case Unsupported: return CUDA_ERROR_NOT_SUPPORTED;
    case OutOfMemory: return CUDA_ERROR_OUT_OF_MEMORY;
    case LaunchFailure:
    case Trap:
    case Stopped: break;
  }
  return CUDA_ERROR_LAUNCH_FAILED;
}

}  // namespace

void Context::activate() {
  if (failure_ != CUDA_SUCCESS) {
    throw Refusal(CUDA_ERROR_DEVICE_UNAVAILABLE,
                  "a kernel has faulted, and a reset does not bring the device back, here or on an H100. "
                  "Start the process again.");
  }
  require(gpu_.charge(kOwnBytes), CUDA_ERROR_OUT_OF_MEMORY);
  {
    const std::lock_guard lock(mutex_);
    environment_ = std::make_unique<device::Environment>(gpu_.spec(), gpu_.pages());
    limits_ = gpu_.spec().limits;
    stack_bytes_ = limits_[CU_LIMIT_STACK_SIZE];
    environment_->output.set_capacity(limits_[CU_LIMIT_PRINTF_FIFO_SIZE]);
  }

  cache_config = CU_FUNC_CACHE_PREFER_NONE;
  streams_.open(*this);
  active_ = true;
}

void Context::deactivate() {
  require(active_.exchange(false), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  streams_.wait();
  environment_->output.flush();
  close_objects_of(*this);
  for (const auto& allocation : platform().allocations.within(0, std::numeric_limits<uint64_t>::max())) {
    if (allocation->context == this) release(*allocation);
  }
  for (Context* other : platform().contexts()) {
    forget_peer(*other);
    other->forget_peer(*this);
  }
  const std::lock_guard lock(mutex_);
  heap_.reset();
  flags = 0;
  gpu_.refund(kOwnBytes);
}

void Context::require_usable() const {
  require(active_, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  if (failure_reported_) refuse(failure_);
}

void Context::report_to_host() {
  environment_->output.flush();
  gpu_.pools().trim_to_thresholds();
  if (failure() == CUDA_SUCCESS) return;
  failure_reported_ = true;
  refuse(failure_);
}

CUresult Context::failure() const {
  // The engine stops all launches at a fault, a moment before the one that caused it tells why.
  while (has_failed() && failure_ == CUDA_SUCCESS) std::this_thread::yield();
  return failure_;
}

void Context::synchronize() {
  streams_.wait();
  report_to_host();
}

void Context::fail(CUresult status) {
  CUresult none = CUDA_SUCCESS;
  failure_.compare_exchange_strong(none, status);
  environment_->stopped = true;
}

void Context::abandon() {
  if (!active_) return;
  environment_->output.flush();
  fail(CUDA_ERROR_DEINITIALIZED);
}

void Context::fail(const device::Failure& failure) {
  if (failure.kind == device::FaultKind::Stopped) return;
  environment_->output.flush();
  if (!failure.message.empty()) print_diagnostic(failure.message);
  if (observer != nullptr) observer->context_failed(*this, failure);
  fail(status_of(failure.kind));
}

uint64_t Context::limit(CUlimit which) const {
  require(which >= 0 && which < CU_LIMIT_MAX);
  const std::lock_guard lock(mutex_);
  const auto found = limits_.find(which);
  require(found != limits_.end(), CUDA_ERROR_UNSUPPORTED_LIMIT);
  return found->second;
}

void Context::set_limit(CUlimit which, uint64_t value) {
  static_cast<void>(limit(which));
  const auto rounded = [&](uint64_t least, uint64_t unit) {
    return device::align_up(std::clamp(value, least, gpu_.spec().memory_bytes), unit);
  };
  const std::lock_guard lock(mutex_);
  switch (which) {
    case CU_LIMIT_STACK_SIZE:
      // The card sets a stack aside for every thread that it can hold.
      require(value <= kLargestStack);
      require(value <= stack_bytes_ ||
                  value * gpu_.spec().sm_count * gpu_.spec().max_threads_per_sm <= gpu_.free_bytes(),
              CUDA_ERROR_OUT_OF_MEMORY);
      stack_bytes_ = value = rounded(0, 16);
      break;
    case CU_LIMIT_PRINTF_FIFO_SIZE:
      value = rounded(kSmallestPrintBuffer, 256);
      environment_->output.set_capacity(value);
      break;
    case CU_LIMIT_MALLOC_HEAP_SIZE:
      require(!heap_);
      value = rounded(kSmallestHeap, 65536);
      break;
    case CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT: value = std::max<uint64_t>(value, 32); break;
    case CU_LIMIT_MAX_L2_FETCH_GRANULARITY: require(value <= 128); break;
    case CU_LIMIT_PERSISTING_L2_CACHE_SIZE:
      require(value <=
              static_cast<uint64_t>(gpu_.attribute(CU_DEVICE_ATTRIBUTE_MAX_PERSISTING_L2_CACHE_SIZE)));
      break;
    default: break;
  }
  limits_[which] = value;
}

void Context::provide_heap() {
  const std::lock_guard lock(mutex_);
  if (heap_) return;
  heap_ =
      std::make_unique<Buffer>(*this, MemoryKind::Device, limits_[CU_LIMIT_MALLOC_HEAP_SIZE], Purpose::Heap);
  environment_->heap.assign(heap_->address(), heap_->bytes().size());
}

void Context::enable_peer(Context& peer) {
  require(&peer.gpu_ != &gpu_, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
  const std::lock_guard lock(mutex_);
  require(peers_.insert(&peer).second, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  peer.gpu_.count_peer(gpu_, 1);
}

void Context::disable_peer(Context& peer) {
  streams_.wait();
  require(forget_peer(peer), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
}

bool Context::forget_peer(Context& peer) {
  const std::lock_guard lock(mutex_);
  if (peers_.erase(&peer) == 0) return false;
  peer.gpu_.count_peer(gpu_, -1);
  return true;
}

}  // namespace heddle::driver
