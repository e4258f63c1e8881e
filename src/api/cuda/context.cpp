// Contexts, primary and created, and each thread's stack of them.
#include "api/call.h"
#include "driver/graph/capture.h"
#include "driver/host_thread.h"

namespace heddle::api {
namespace {

unsigned checked_flags(unsigned flags) {
  const unsigned schedule = flags & CU_CTX_SCHED_MASK;
  require((flags & ~CU_CTX_FLAGS_MASK) == 0 && (schedule & (schedule - 1)) == 0);
  return flags;
}

// These three do not mind a sticky error.
driver::Context& named_context(CUcontext handle) {
  platform();
  return *driver::find<driver::Context>(handle, CUDA_ERROR_INVALID_CONTEXT);
}

driver::Context& any_context(CUcontext handle) {
  driver::Context* found = handle != nullptr ? &named_context(handle) : bound_context();
  if (found == nullptr) refuse(CUDA_ERROR_INVALID_CONTEXT);
  return *found;
}

driver::Context& live_context(CUcontext handle = nullptr) {
  driver::Context& found = any_context(handle);
  require(found.is_active(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return found;
}

CUcontext handle_of(const driver::Context* context) {
  return context != nullptr ? context->handle<CUcontext>() : nullptr;
}

}  // namespace

void cuDevicePrimaryCtxRetain(CUcontext* handle, CUdevice device) {
  driver::Gpu& owner = gpu(device);
  CUcontext& result = deref(handle);
  result = handle_of(&owner.retain_primary());
}

void cuDevicePrimaryCtxRelease(CUdevice device) { gpu(device).release_primary(); }

void cuDevicePrimaryCtxReset(CUdevice device) { gpu(device).reset_primary(); }

void cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  gpu(device).primary().flags = checked_flags(flags);
}

void cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  const driver::Context& primary = gpu(device).primary();
  deref(flags) = primary.flags;
  deref(active) = primary.is_active() ? 1 : 0;
}

void cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice device) {
  driver::Gpu& owner = gpu(device);
  require(handle != nullptr);
  checked_flags(flags);
  driver::Context& created = platform().add_context(owner, false);
  created.flags = flags;
  created.activate();
  driver::host_thread().contexts.push_back(&created);
  *handle = handle_of(&created);
}

void cuCtxCreate_v3(CUcontext* handle, CUexecAffinityParam* affinities, int count, unsigned flags,
                    CUdevice device) {
  require(affinities == nullptr || count == 0, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
  api::cuCtxCreate_v2(handle, flags, device);
}

void cuCtxCreate(CUcontext* handle, CUctxCreateParams* given, unsigned flags, CUdevice device) {
  const CUctxCreateParams parameters = given != nullptr ? *given : CUctxCreateParams{};
  require(parameters.cigParams == nullptr, CUDA_ERROR_NOT_SUPPORTED);
  api::cuCtxCreate_v3(handle, parameters.execAffinityParams, parameters.numExecAffinityParams, flags, device);
}

void cuCtxDestroy(CUcontext handle) {
  platform();
  require(handle != nullptr);
  driver::Context& destroyed = named_context(handle);
  require(!destroyed.is_primary(), CUDA_ERROR_INVALID_CONTEXT);
  destroyed.deactivate();
  destroyed.close();
  if (bound_context() == &destroyed) driver::host_thread().set_current(nullptr);
}

void cuCtxAttach(CUcontext* handle, unsigned flags) {
  driver::Context& current = live_context();
  require(flags == 0);
  deref(handle) = handle_of(&current);
  ++current.attachments;
}

void cuCtxDetach(CUcontext handle) {
  driver::Context& detached = named_context(handle);
  require(&detached == bound_context(), CUDA_ERROR_INVALID_CONTEXT);
  if (detached.attachments > 0) {
    --detached.attachments;
  } else if (detached.is_primary()) {
    api::cuCtxPopCurrent(nullptr);  // PyCUDA ends its use of one so, and other libraries may still have it
  } else {
    api::cuCtxDestroy(handle);
  }
}

void cuCtxPushCurrent(CUcontext handle) {
  platform();
  require(handle != nullptr);
  driver::host_thread().contexts.push_back(&named_context(handle));
}

void cuCtxPopCurrent(CUcontext* handle) {
  store_if_wanted(handle, handle_of(bound_context()));
  require(bound_context() != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  driver::host_thread().set_current(nullptr);
}

void cuCtxSetCurrent(CUcontext handle) {
  platform();
  driver::host_thread().set_current(handle != nullptr ? &named_context(handle) : nullptr);
}

void cuCtxGetCurrent(CUcontext* handle) { deref(handle) = handle_of(bound_context()); }

void cuCtxGetDevice(CUdevice* device) { api::cuCtxGetDevice_v2(device, nullptr); }

void cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  deref(device) = any_context(handle).gpu().ordinal();
}

void cuCtxGetFlags(unsigned* flags) { deref(flags) = live_context().flags; }

void cuCtxSetFlags(unsigned flags) { context().flags = checked_flags(flags); }

void cuCtxGetId(CUcontext handle, unsigned long long* id) {
  deref(id) = live_context(handle).streams().legacy()->id();
}

void cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  constexpr unsigned kSixtyFourBitApi = 3020;
  live_context(handle);
  deref(version) = kSixtyFourBitApi;
}

void cuCtxSynchronize() { api::cuCtxSynchronize_v2(nullptr); }

void cuCtxSynchronize_v2(CUcontext handle) {
  driver::forbid_capture(context(handle));
  context(handle).synchronize();
}

void cuCtxSetLimit(CUlimit limit, size_t value) {
  driver::check_unsafe_call();
  context().set_limit(limit, value);
}

void cuCtxGetLimit(size_t* value, CUlimit limit) { deref(value) = context().limit(limit); }

void cuCtxGetCacheConfig(CUfunc_cache* config) { deref(config) = context().cache_config; }

void cuCtxSetCacheConfig(CUfunc_cache config) {
  require(static_cast<unsigned>(config) <= CU_FUNC_CACHE_PREFER_EQUAL);
  context().cache_config = config;
}

// Banks have had one size since Maxwell.
void cuCtxGetSharedMemConfig(CUsharedconfig* config) {
  context();
  deref(config) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
}

void cuCtxSetSharedMemConfig(CUsharedconfig config) {
  context();
  require(static_cast<unsigned>(config) <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
}

void cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  store_if_wanted(greatest, context().gpu().spec().greatest_stream_priority);
  store_if_wanted(least, 0);
}

void cuCtxResetPersistingL2Cache() { context(); }

void cuCtxRecordEvent(CUcontext handle, CUevent recorded) {
  driver::Context& owner = context(handle);
  require(&event(recorded)->context() == &owner, CUDA_ERROR_INVALID_HANDLE);
  owner.streams().join()->submit(driver::EventRecord{event(recorded)});
}

void cuCtxWaitEvent(CUcontext handle, CUevent awaited) { context(handle).streams().await(event(awaited)); }

void cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  require(flags == 0);
  require(peer != nullptr, CUDA_ERROR_INVALID_CONTEXT);
  context().enable_peer(live_context(peer));
}

void cuCtxDisablePeerAccess(CUcontext peer) { context().disable_peer(named_context(peer)); }

}  // namespace heddle::api
