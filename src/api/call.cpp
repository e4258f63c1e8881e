#include "api/call.h"

#include "api/entry.h"
#include "driver/host_thread.h"

namespace heddle::api {

bool in_runtime_call() { return current_call().is_runtime; }

driver::Platform& platform() {
  if (in_runtime_call()) {
    driver::initialize();
  } else {
    driver::require_running();
  }
  return driver::platform();
}

driver::Gpu& gpu(int ordinal) { return platform().gpu(ordinal); }

driver::Context* bound_context() {
  platform();
  const driver::HostThread& thread = driver::host_thread();
  if (thread.in_host_function) {
    // GCC's offloading runtime learns from the refusal of these questions that it is in a callback.
    const std::string_view name = current_call().name;
    require(name != "cuCtxGetDevice" && name != "cuMemGetAddressRange_v2", CUDA_ERROR_NOT_PERMITTED);
    throw driver::Refusal(
        CUDA_ERROR_NOT_PERMITTED,
        std::string(current_call().name) +
            " was called from a host function or stream callback, where CUDA calls are not allowed.");
  }
  return thread.current();
}

int& preferred_device() {
  thread_local int ordinal = 0;
  return ordinal;
}

driver::Context& context() { return context(nullptr); }

driver::Context& context(CUcontext handle) {
  driver::Context* found = bound_context();
  if (handle != nullptr) {
    found = driver::find<driver::Context>(handle, CUDA_ERROR_INVALID_CONTEXT).get();
  } else if (in_runtime_call() && (found == nullptr || (found->is_primary() && !found->is_active()))) {
    found = &(found != nullptr ? found->gpu() : gpu(preferred_device())).primary_for_runtime();
    driver::host_thread().set_current(found);
  }
  if (found == nullptr) refuse(CUDA_ERROR_INVALID_CONTEXT);
  found->require_usable();
  return *found;
}

std::shared_ptr<driver::Stream> stream(CUstream handle) {
  if (handle == CU_STREAM_PER_THREAD || (handle == nullptr && current_call().per_thread)) {
    return driver::host_thread().default_stream(context());
  }
  if (handle == nullptr || handle == CU_STREAM_LEGACY) return context().streams().legacy();
  platform();
  auto found = driver::find<driver::Stream>(handle);
  context(found->context().handle<CUcontext>());
  return found;
}

std::shared_ptr<driver::Event> event(CUevent handle) {
  platform();
  auto found = driver::find<driver::Event>(handle);
  found->context().require_usable();
  return found;
}

driver::Gpu* gpu_at(const CUmemLocation& location, CUresult if_no_gpu) {
  switch (location.type) {
    case CU_MEM_LOCATION_TYPE_DEVICE:
      require(static_cast<size_t>(location.id) < platform().gpus.size(), if_no_gpu);
      return &gpu(location.id);
    case CU_MEM_LOCATION_TYPE_HOST_NUMA: require(location.id == 0); return nullptr;
    case CU_MEM_LOCATION_TYPE_HOST:
    case CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT: return nullptr;
    default: refuse();
  }
}

}  // namespace heddle::api
