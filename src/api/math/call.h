// What the functions of cuBLAS, cuBLASLt and cuSOLVER are written with. Each is defined in
// heddle::api::math, returns void and fails by throwing, and the build makes it an entry point:
//
//   cublasGemmEx(...)       serves that name, and its form with 64-bit sizes
//   cublas_gemm(type, ...)  serves cublasSgemm_v2, cublasZgemm_v2_64 and all their kin
//
// It checks its arguments, and submits the arithmetic to a stream.
#pragma once

#include <cublas_api.h>

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <string_view>

#include "api/math/operands.h"
#include "driver/refusal.h"

namespace heddle::api::math {

using driver::deref;
using driver::refuse;
using driver::require;
using Cost = driver::LibraryCost;
using Operation = cublasOperation_t;
using Fill = cublasFillMode_t;
using Side = cublasSideMode_t;
using Diagonal = cublasDiagType_t;

// These are refused with the library's own status of that meaning.
inline void require_supported(bool condition) { require(condition, CUDA_ERROR_NOT_SUPPORTED); }
inline void require_handle(bool condition) { require(condition, CUDA_ERROR_NOT_INITIALIZED); }
// For what NVIDIA's library does and Heddle's does not, which the user is told.
void require_provided(bool condition, std::string_view what);

template <class T>
bool is_one_of(T value, std::initializer_list<T> values) {
  return std::ranges::find(values, value) != values.end();
}

inline bool is_valid(Operation operation) { return static_cast<unsigned>(operation) <= CUBLAS_OP_C; }
inline bool is_valid(Fill fill) { return static_cast<unsigned>(fill) <= CUBLAS_FILL_MODE_UPPER; }
inline bool is_valid(Side side) { return static_cast<unsigned>(side) <= CUBLAS_SIDE_RIGHT; }
inline bool is_valid(Diagonal diagonal) { return static_cast<unsigned>(diagonal) <= CUBLAS_DIAG_UNIT; }
inline bool spans(Int leading, Int rows) { return leading >= std::max<Int>(rows, 1); }

// As Fortran's routines take them.
inline char option(Operation operation) { return "NTC"[operation]; }
inline Part option(Fill fill) { return fill == CUBLAS_FILL_MODE_LOWER ? Part::Lower : Part::Upper; }
inline char option(Side side) { return "LR"[side]; }
inline char option(Diagonal diagonal) { return "NU"[diagonal]; }

// Of one member of a batch. A step takes as long as the least gap between two kernels.
Cost cost_of(Type type, double multiply_adds, double elements_moved, double steps = 0);
inline double times(Int a, Int b, Int c = 1) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

// For each row of a triangular solve for a vector.
inline constexpr double kSubstitutionSteps = 0.05;

using Arithmetic = std::function<void(Operands&)>;

// Queues the arithmetic, to be done for each member of a batch.
void submit(cudaStream_t stream, Cost cost, Arithmetic arithmetic, Int batch = 1);
void wait_for(cudaStream_t stream);
// Starts the runtime, as the making of a handle does.
void start_device();

// Of the function that the program called.
std::string_view function_name();

// The libraries' messages and codes count parameters from the one after the handle. Some count as the
// routine of BLAS or LAPACK that they extend, which has no parameters for types, strides and options.
enum class Numbering : uint8_t { Declared, Classic };
// `parameter` is in lower case. Zero if the function has none of that name.
int position_of(std::string_view parameter, Numbering numbering);
[[noreturn]] void refuse_argument(std::string_view parameter);

// Of Heddle's machine: how many threads may compute, and the SMs of the current GPU.
int worker_count();
int sm_count();

}  // namespace heddle::api::math
