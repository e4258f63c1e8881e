#include "api/math/entry.h"

#include <cuda.h>
#include <cusolverDn.h>

#include <algorithm>

namespace heddle::api::math {
namespace {

struct Status {
  int blas;
  int solver;
  const char* name;  // after the library's prefix
};

#define STATUS(name) \
  Status { CUBLAS_STATUS_##name, CUSOLVER_STATUS_##name, #name }

Status status_for(int refusal) {
  if (refusal >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED && refusal <= CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
    return STATUS(INTERNAL_ERROR);
  switch (refusal) {
    case CUDA_ERROR_INVALID_VALUE: return STATUS(INVALID_VALUE);
    case CUDA_ERROR_NOT_SUPPORTED: return STATUS(NOT_SUPPORTED);
    case CUDA_ERROR_OUT_OF_MEMORY: return STATUS(ALLOC_FAILED);
    case CUDA_ERROR_MAP_FAILED: return STATUS(MAPPING_ERROR);
    case CUDA_ERROR_ILLEGAL_STATE: return STATUS(INTERNAL_ERROR);
    case CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION:
      return {CUBLAS_STATUS_INVALID_VALUE, CUSOLVER_STATUS_IRS_PARAMS_INVALID, "IRS_PARAMS_INVALID"};
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_NO_DEVICE: return STATUS(NOT_INITIALIZED);
    default: return STATUS(EXECUTION_FAILED);
  }
}

}  // namespace

const EntryPoint* find_library_entry_point(std::string_view name) {
  const auto found = std::ranges::lower_bound(library_entry_points(), name, {}, &EntryPoint::name);
  return found != library_entry_points().end() && found->name == name ? &*found : nullptr;
}

const LibraryEntryPoint& current_library_call() {
  return static_cast<const LibraryEntryPoint&>(current_call());
}

LibraryScope::LibraryScope(size_t index)
    : scope_(library_entry_points()[index]), runtime_error_(last_error()) {}

LibraryScope::~LibraryScope() { last_error() = runtime_error_; }

int LibraryScope::report_exception() { return fail(api::report_exception()); }

int LibraryScope::report_missing() { return fail(enter_missing(current_call())); }

int LibraryScope::fail(int refusal) {
  scope_.status = refusal;
  return current_call().name.starts_with("cublas") ? status_for(refusal).blas : status_for(refusal).solver;
}

std::string name_of_status(std::string_view function, int refusal) {
  return std::string(function.starts_with("cublas") ? "CUBLAS_STATUS_" : "CUSOLVER_STATUS_") +
         status_for(refusal).name;
}

}  // namespace heddle::api::math
