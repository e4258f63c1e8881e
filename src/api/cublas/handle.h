// A cuBLAS handle, and the checks that every call on one makes.
#pragma once

#include <string_view>

#include "api/math/call.h"

namespace heddle::api::math {

struct BlasSettings {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
  // These change nothing here.
  cublasAtomicsMode_t atomics_mode = CUBLAS_ATOMICS_NOT_ALLOWED;
  cublasEmulationStrategy_t emulation = CUBLAS_EMULATION_STRATEGY_DEFAULT;
  int sm_count_target = 0;
};

// A handle of cuBLASLt is one of these too.
BlasSettings& settings_of(const void* handle);

// Reads a factor now, unless it is on the device.
Scalar scalar_at(std::string_view name, Type type, const void* address, bool is_on_device);

class BlasCall {
 public:
  explicit BlasCall(cublasHandle_t handle) : settings(settings_of(handle)) {}

  // Refuses, with the complaint that cuBLAS prints on standard output.
  static void check(bool is_valid, std::string_view parameter);

  [[nodiscard]] bool has_device_scalars() const {
    return settings.pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
  }
  [[nodiscard]] Scalar scalar(std::string_view name, Type type, const void* address) const {
    return scalar_at(name, type, address, has_device_scalars());
  }

  void submit(const Cost& cost, Arithmetic arithmetic, Int batch = 1) const {
    math::submit(settings.stream, cost, std::move(arithmetic), batch);
  }

  const BlasSettings settings;
};

}  // namespace heddle::api::math
