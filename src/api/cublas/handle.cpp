#include "api/cublas/handle.h"

#include <cublasLt.h>
#include <cuda_runtime_api.h>

#include <cctype>
#include <cstdio>
#include <string>

#include "driver/object.h"

namespace heddle::api::math {
namespace {

struct BlasHandle final : driver::Object {
  BlasSettings settings;
};

std::shared_ptr<BlasHandle> find_handle(const void* handle) {
  return driver::find<BlasHandle>(handle, CUDA_ERROR_NOT_INITIALIZED);
}

template <class Handle>
void create(Handle* handle) {
  require_handle(handle != nullptr);
  start_device();
  *handle = driver::open<BlasHandle>()->handle<Handle>();
}

// What cuBLAS calls a function when it complains, to the space: mostly BLAS's name, in six columns.
std::string title_of(std::string_view function) {
  std::string name(function.substr(0, function.find('_')).substr(std::string_view("cublas").size()));
  constexpr std::pair<std::string_view, const char*> kOddOnes[] = {
      {"Strmm", "STRMM"},    {"Ctrmm", "CTRMM"},      {"Ssyrkx", "SSYRK "},
      {"Cgemm3m", "CGEMM "}, {"Cgemm3mEx", "CGEMM "}, {"Zgemm3m", "ZGEMM3M "}};
  for (const auto& [odd, title] : kOddOnes) {
    if (name == odd) return title;
  }
  if (name.starts_with("Gemm")) return "GEMM_EX ";
  if (name.ends_with("Batched") && name.substr(1).starts_with("gemm")) return name;
  if (name.ends_with("Batched")) name = name[0] + ("BATCHED_" + name.substr(1, name.size() - 8)) + ' ';
  if (name.ends_with("Ex")) name.replace(name.size() - 2, 2, "_EX ");
  for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
  if (name.ends_with("TTR") || name.ends_with("TTP")) return name + ' ';
  name.resize(std::max<size_t>(name.size(), name.ends_with('2') ? 7 : 6), ' ');
  return name;
}

struct StatusText {
  cublasStatus_t status;
  const char* name;
  const char* description;
};

// The descriptions are the ones that programs print on the card.
const StatusText& text_of(cublasStatus_t status) {
  static constexpr StatusText kTexts[] = {
      {CUBLAS_STATUS_SUCCESS, "CUBLAS_STATUS_SUCCESS", "success"},
      {CUBLAS_STATUS_NOT_INITIALIZED, "CUBLAS_STATUS_NOT_INITIALIZED", "the library was not initialized"},
      {CUBLAS_STATUS_ALLOC_FAILED, "CUBLAS_STATUS_ALLOC_FAILED", "the resource allocation failed"},
      {CUBLAS_STATUS_INVALID_VALUE, "CUBLAS_STATUS_INVALID_VALUE",
       "an unsupported value or parameter was passed to the function"},
      {CUBLAS_STATUS_ARCH_MISMATCH, "CUBLAS_STATUS_ARCH_MISMATCH",
       "the function requires an architectural feature absent from the device"},
      {CUBLAS_STATUS_MAPPING_ERROR, "CUBLAS_STATUS_MAPPING_ERROR", "an access to GPU memory space failed"},
      {CUBLAS_STATUS_EXECUTION_FAILED, "CUBLAS_STATUS_EXECUTION_FAILED",
       "the function failed to launch on the GPU"},
      {CUBLAS_STATUS_INTERNAL_ERROR, "CUBLAS_STATUS_INTERNAL_ERROR", "an internal operation failed"},
      {CUBLAS_STATUS_NOT_SUPPORTED, "CUBLAS_STATUS_NOT_SUPPORTED",
       "the requested functionality is not supported"},
      {CUBLAS_STATUS_LICENSE_ERROR, "CUBLAS_STATUS_LICENSE_ERROR", "the license check failed"},
  };
  static constexpr StatusText kUnknown{{}, "unrecognized status", "unrecognized status"};
  const auto* found = std::ranges::find(kTexts, status, &StatusText::status);
  return found != std::end(kTexts) ? *found : kUnknown;
}

template <class Mode>
void set_mode(Mode& setting, Mode mode, unsigned greatest) {
  require(static_cast<unsigned>(mode) <= greatest);
  setting = mode;
}

}  // namespace

BlasSettings& settings_of(const void* handle) { return find_handle(handle)->settings; }

Scalar scalar_at(std::string_view name, Type type, const void* address, bool is_on_device) {
  if (address == nullptr) refuse_argument(name);
  return {{name, type, is_on_device ? address : nullptr}, is_on_device ? 0 : load(type, address)};
}

void BlasCall::check(bool is_valid, std::string_view parameter) {
  if (is_valid) return;
  const std::string title = title_of(function_name());
  int position = position_of(parameter, title == "GEMM_EX " ? Numbering::Declared : Numbering::Classic);
  if (title.substr(1).starts_with("BATCHED_") && !title.ends_with("TRSM ")) position = -position;
  std::printf(" ** On entry to %s parameter number %d had an illegal value\n", title.c_str(), position);
  refuse();
}

void cublasCreate_v2(cublasHandle_t* handle) { create(handle); }
void cublasLtCreate(cublasLtHandle_t* handle) { create(handle); }
void cublasDestroy_v2(cublasHandle_t handle) { find_handle(handle)->close(); }
void cublasLtDestroy(cublasLtHandle_t handle) { find_handle(handle)->close(); }

void cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) { settings_of(handle).stream = stream; }
void cublasGetStream_v2(cublasHandle_t handle, cudaStream_t* stream) {
  deref(stream) = settings_of(handle).stream;
}

// Heddle's cuBLAS needs no memory of the card's.
void cublasSetWorkspace_v2(cublasHandle_t handle, void*, size_t) { settings_of(handle); }

void cublasSetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t mode) {
  set_mode(settings_of(handle).pointer_mode, mode, CUBLAS_POINTER_MODE_DEVICE);
}

void cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t* mode) {
  deref(mode) = settings_of(handle).pointer_mode;
}

void cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode) {
  set_mode(settings_of(handle).atomics_mode, mode, CUBLAS_ATOMICS_ALLOWED);
}

void cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode) {
  deref(mode) = settings_of(handle).atomics_mode;
}

void cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  set_mode(settings_of(handle).math_mode, mode, 2 * CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION - 1);
}

void cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
  deref(mode) = settings_of(handle).math_mode;
}

void cublasSetEmulationStrategy(cublasHandle_t handle, cublasEmulationStrategy_t strategy) {
  set_mode(settings_of(handle).emulation, strategy, CUBLAS_EMULATION_STRATEGY_EAGER);
}

void cublasGetEmulationStrategy(cublasHandle_t handle, cublasEmulationStrategy_t* strategy) {
  deref(strategy) = settings_of(handle).emulation;
}

void cublasSetSmCountTarget(cublasHandle_t handle, int count) {
  set_mode(settings_of(handle).sm_count_target, count, sm_count());
}

void cublasGetSmCountTarget(cublasHandle_t handle, int* count) {
  deref(count) = settings_of(handle).sm_count_target;
}

void cublasGetVersion_v2(cublasHandle_t, int* version) { deref(version) = CUBLAS_VERSION; }
size_t cublasLtGetVersion() { return CUBLAS_VERSION; }
size_t cublasGetCudartVersion() { return CUDART_VERSION; }
size_t cublasLtGetCudartVersion() { return CUDART_VERSION; }

void cublasGetProperty(libraryPropertyType which, int* value) {
  constexpr int kVersion[] = {CUBLAS_VER_MAJOR, CUBLAS_VER_MINOR, CUBLAS_VER_PATCH};
  require(static_cast<unsigned>(which) < std::size(kVersion));
  deref(value) = kVersion[which];
}

void cublasLtGetProperty(libraryPropertyType which, int* value) { math::cublasGetProperty(which, value); }

const char* cublasGetStatusName(cublasStatus_t status) { return text_of(status).name; }
const char* cublasLtGetStatusName(cublasStatus_t status) { return text_of(status).name; }
const char* cublasGetStatusString(cublasStatus_t status) { return text_of(status).description; }
const char* cublasLtGetStatusString(cublasStatus_t status) { return text_of(status).description; }

}  // namespace heddle::api::math
