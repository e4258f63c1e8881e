// Versions, errors, and the look-up of the driver's entry points.

#include "api/call.h"
#include "api/entry.h"
#include "api/status.h"
#include "driver/dynamic/calls.h"

namespace heddle::api {
namespace {

constexpr const char* kUnknownStatus = "unrecognized error code";

[[maybe_unused]] const driver::StatusTexts kTextsForKernels =
    driver::status_texts() = {api::cudaGetErrorName, api::cudaGetErrorString};

}  // namespace

void cudaDriverGetVersion(int* version) { api::cuDriverGetVersion(version); }

void cudaRuntimeGetVersion(int* version) { deref(version) = CUDART_VERSION; }

cudaError_t cudaGetLastError() {
  const cudaError_t error = api::cudaPeekAtLastError();
  last_error() = cudaSuccess;
  return error;
}

cudaError_t cudaPeekAtLastError() {
  return static_cast<cudaError_t>(last_error() != cudaSuccess ? last_error()
                                                              : driver::initialization_failure());
}

const char* cudaGetErrorName(cudaError_t value) {
  const Status* status = find_status(runtime_statuses(), value);
  return status != nullptr ? status->name : kUnknownStatus;
}

const char* cudaGetErrorString(cudaError_t value) {
  const Status* status = find_status(runtime_statuses(), value);
  return status != nullptr ? status->description : kUnknownStatus;
}

void cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                             cudaDriverEntryPointQueryResult* outcome) {
  api::cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, outcome);
}

void cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned release,
                                      unsigned long long flags, cudaDriverEntryPointQueryResult* outcome) {
  platform();
  require(release <= CUDA_VERSION);
  if (flags == cudaEnableDefault && current_call().per_thread) flags = cudaEnablePerThreadDefaultStream;
  api::cuGetProcAddress(name, function, static_cast<int>(release), flags,
                        as<CUdriverProcAddressQueryResult>(outcome));
}

void cudaLogsRegisterCallback(cudaLogsCallback_t function, void* data, cudaLogsCallbackHandle* handle) {
  api::cuLogsRegisterCallback(reinterpret_cast<CUlogsCallback>(function), data, handle);
}

void cudaLogsUnregisterCallback(cudaLogsCallbackHandle handle) { api::cuLogsUnregisterCallback(handle); }

void cudaGetExportTable(const void** table, const cudaUUID_t* id) { api::cuGetExportTable(table, id); }

void cudaProfilerStart() { api::cuProfilerStart(); }

void cudaProfilerStop() { api::cuProfilerStop(); }

}  // namespace heddle::api
