#include "api/cusolver/handle.h"

#include "driver/object.h"

namespace heddle::api::math {
namespace {

struct SolverHandle final : driver::Object {
  cudaStream_t stream = nullptr;
  // These change nothing here.
  cusolverDeterministicMode_t determinism = CUSOLVER_DETERMINISTIC_RESULTS;
  cusolverMathMode_t math_mode = CUSOLVER_DEFAULT_MATH;
  cudaEmulationStrategy_t emulation = CUDA_EMULATION_STRATEGY_DEFAULT;
};

struct Options final : driver::Object {};

struct JacobiInfo final : driver::Object {
  int sweeps = 0;
  bool is_batched = false;
};

SolverHandle& find_handle(cusolverDnHandle_t handle) {
  return *driver::find<SolverHandle>(handle, CUDA_ERROR_NOT_INITIALIZED);
}

template <class T>
std::shared_ptr<T> find(const void* handle) {
  return driver::find<T>(handle, CUDA_ERROR_INVALID_VALUE);
}

template <class T, class Handle>
void create(Handle* handle) {
  require(handle != nullptr);
  *handle = driver::open<T>()->template handle<Handle>();
}

const JacobiInfo& outcome_in(cusolverDnHandle_t handle, const void* info) {
  find_handle(handle);
  const JacobiInfo& outcome = *find<JacobiInfo>(info);
  require_supported(!outcome.is_batched);
  return outcome;
}

// In elements: a panel of the matrix, which is less than the card asks for.
Int work_size(Int order) { return 32 * std::clamp<Int>(order, 1, INT32_MAX / 32); }

}  // namespace

void answer_size_query(cusolverDnHandle_t handle, Int m, Int n, int* elements) {
  find_handle(handle);
  // The card refuses a negative size only for some routines. For the others, that is left to the call.
  for (const char* routine : {"yev", "eev", "ygv", "egv", "gtr", "svdj_", "svda"})
    require((m >= 0 && n >= 0) || function_name().find(routine) == std::string_view::npos);
  deref(elements) = static_cast<int>(work_size(std::max(m, n)));
}

void answer_size_query(cusolverDnHandle_t handle, Int m, Int n, size_t* device_bytes, size_t* host_bytes) {
  find_handle(handle);
  deref(device_bytes) = work_size(std::max(m, n)) * size_of(CUDA_C_64F);
  if (host_bytes != nullptr) *host_bytes = 0;
}

SolverCall::SolverCall(cusolverDnHandle_t handle, const int* info, Work work, Numbering numbering)
    : stream_(find_handle(handle).stream),
      info_(Matrix{"info", CUDA_R_32I, info}.strided(1)),
      work_(work),
      numbering_(numbering) {}

void SolverCall::check(bool is_valid, std::string_view parameter) const {
  if (is_valid) return;
  report(-position(parameter));
  refuse_argument(parameter);
}

void SolverCall::check_work(Int order) const { check(work_.size >= work_size(order), "lwork"); }

void SolverCall::check_types(Type type, bool do_others_match) const {
  if (!is_working_type(type) || !do_others_match) refuse_argument("dataType");
}

void SolverCall::report(Int code) const {
  if (info_.address == nullptr) return;
  math::submit(stream_, {},
               [=, info = info_](Operands& operands) { operands.set(info, static_cast<double>(code)); });
}

void SolverCall::submit(const Cost& cost, Int order, std::function<Int(Operands&)> arithmetic,
                        Int batch) const {
  const Matrix work{"workspace", work_.type, work_.address, std::min(work_.size, work_size(order))};
  const auto whole = [=, info = info_](Operands& operands) {
    operands.scratch(work);
    operands.set(info, static_cast<double>(arithmetic(operands)));
  };
  math::submit(stream_, cost, whole, batch);
}

void use_jacobi_info(const void* info, bool is_batched) {
  const auto found = find<JacobiInfo>(info);
  found->sweeps = 1;
  found->is_batched = is_batched;
}

void cusolverDnCreate(cusolverDnHandle_t* handle) {
  start_device();
  create<SolverHandle>(handle);
}

void cusolverDnDestroy(cusolverDnHandle_t handle) {
  driver::find<SolverHandle>(handle, CUDA_ERROR_NOT_INITIALIZED)->close();
}

void cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  find_handle(handle).stream = stream;
}
void cusolverDnGetStream(cusolverDnHandle_t handle, cudaStream_t* stream) {
  deref(stream) = find_handle(handle).stream;
}

void cusolverDnSetDeterministicMode(cusolverDnHandle_t handle, cusolverDeterministicMode_t mode) {
  SolverHandle& found = find_handle(handle);
  require(is_one_of(mode, {CUSOLVER_DETERMINISTIC_RESULTS, CUSOLVER_ALLOW_NON_DETERMINISTIC_RESULTS}),
          CUDA_ERROR_ILLEGAL_STATE);
  found.determinism = mode;
}

void cusolverDnGetDeterministicMode(cusolverDnHandle_t handle, cusolverDeterministicMode_t* mode) {
  deref(mode) = find_handle(handle).determinism;
}

void cusolverDnSetMathMode(cusolverDnHandle_t handle, cusolverMathMode_t mode) {
  SolverHandle& found = find_handle(handle);
  require(is_one_of(mode, {CUSOLVER_DEFAULT_MATH, CUSOLVER_FP32_EMULATED_BF16X9_MATH}));
  found.math_mode = mode;
}

void cusolverDnGetMathMode(cusolverDnHandle_t handle, cusolverMathMode_t* mode) {
  deref(mode) = find_handle(handle).math_mode;
}

void cusolverDnSetEmulationStrategy(cusolverDnHandle_t handle, cudaEmulationStrategy_t strategy) {
  SolverHandle& found = find_handle(handle);
  require(static_cast<unsigned>(strategy) <= CUDA_EMULATION_STRATEGY_EAGER);
  found.emulation = strategy;
}

void cusolverDnGetEmulationStrategy(cusolverDnHandle_t handle, cudaEmulationStrategy_t* strategy) {
  deref(strategy) = find_handle(handle).emulation;
}

void cusolverGetVersion(int* version) { deref(version) = CUSOLVER_VERSION; }

void cusolverGetProperty(libraryPropertyType which, int* value) {
  constexpr int kVersion[] = {CUSOLVER_VER_MAJOR, CUSOLVER_VER_MINOR, CUSOLVER_VER_PATCH};
  require(static_cast<unsigned>(which) < std::size(kVersion));
  deref(value) = kVersion[which];
}

void cusolverDnCreateParams(cusolverDnParams_t* params) { create<Options>(params); }
void cusolverDnDestroyParams(cusolverDnParams_t params) { find<Options>(params)->close(); }
void cusolverDnSetAdvOptions(cusolverDnParams_t params, cusolverDnFunction_t, cusolverAlgMode_t) {
  find<Options>(params);
}

void cusolverDnCreateSyevjInfo(syevjInfo_t* info) { create<JacobiInfo>(info); }
void cusolverDnDestroySyevjInfo(syevjInfo_t info) { find<JacobiInfo>(info)->close(); }
void cusolverDnXsyevjSetTolerance(syevjInfo_t info, double) { find<JacobiInfo>(info); }
void cusolverDnXsyevjSetMaxSweeps(syevjInfo_t info, int) { find<JacobiInfo>(info); }
void cusolverDnXsyevjSetSortEig(syevjInfo_t info, int) { find<JacobiInfo>(info); }

void cusolverDnXsyevjGetSweeps(cusolverDnHandle_t handle, const void* info, int* sweeps) {
  deref(sweeps) = outcome_in(handle, info).sweeps;
}

void cusolverDnXsyevjGetResidual(cusolverDnHandle_t handle, const void* info, double* residual) {
  outcome_in(handle, info);
  deref(residual) = 0;
}

void cusolverDnCreateGesvdjInfo(gesvdjInfo_t* info) { create<JacobiInfo>(info); }
void cusolverDnDestroyGesvdjInfo(gesvdjInfo_t info) { find<JacobiInfo>(info)->close(); }
void cusolverDnXgesvdjSetTolerance(gesvdjInfo_t info, double) { find<JacobiInfo>(info); }
void cusolverDnXgesvdjSetMaxSweeps(gesvdjInfo_t info, int) { find<JacobiInfo>(info); }
void cusolverDnXgesvdjSetSortEig(gesvdjInfo_t info, int) { find<JacobiInfo>(info); }

void cusolverDnXgesvdjGetSweeps(cusolverDnHandle_t handle, gesvdjInfo_t info, int* sweeps) {
  math::cusolverDnXsyevjGetSweeps(handle, info, sweeps);
}

void cusolverDnXgesvdjGetResidual(cusolverDnHandle_t handle, gesvdjInfo_t info, double* residual) {
  math::cusolverDnXsyevjGetResidual(handle, info, residual);
}

}  // namespace heddle::api::math
