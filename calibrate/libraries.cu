// The rates of cuBLAS and cuSOLVER. This file is left out where the toolkit lacks them.
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <cusolverDn.h>

#include "measure.h"

namespace calibrate {
namespace {

// Random, since the card draws less power on zeros, and so runs faster. The diagonal is raised by `diagonal`.
template <class T>
void fill(T* matrix, int order, float diagonal = 0) {
  run_kernel<<<order * order / 256, 256>>>([=] __device__ {
    const unsigned row = global_thread() % order, column = global_thread() / order;
    const int bits = hash(min(row, column) * 8191 + max(row, column));
    matrix[global_thread()] = T(bits * 0x1p-28F + (row == column ? diagonal : 0));
  });
}

template <class Input, class Output, class Scalar>
void measure_gemm(Sheet& sheet, cublasHandle_t handle, const std::string& key, cudaDataType input,
                  cudaDataType output, cublasComputeType_t compute) {
  constexpr int kSmall = 64, kLarge = 4096;
  const Owned<Input> a = allocate<Input>(kLarge * kLarge), b = allocate<Input>(kLarge * kLarge);
  const Owned<Output> c = allocate<Output>(kLarge * kLarge);
  fill(a.get(), kLarge);
  fill(b.get(), kLarge);
  const Scalar one = 1, zero = 0;
  const auto time = [&](int n) {
    const auto multiply = [&] {
      CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, a.get(), input, n, b.get(), input,
                         n, &zero, c.get(), output, n, compute, CUBLAS_GEMM_DEFAULT));
    };
    return median_of(5, [&] { return queued_ns(multiply, nullptr); });
  };
  const double latency = time(kSmall);
  sheet.measured("cublas." + key + ".latency_ns", latency);
  sheet.measured("cublas." + key + ".gflops", 2.0 * kLarge * kLarge * kLarge / (time(kLarge) - latency));
}

void measure_cublas(Sheet& sheet) {
  cublasHandle_t handle = nullptr;
  CHECK(cublasCreate(&handle));
  measure_gemm<float, float, float>(sheet, handle, "sgemm", CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F);
  measure_gemm<double, double, double>(sheet, handle, "dgemm", CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F);
  measure_gemm<float, float, float>(sheet, handle, "tf32_gemm", CUDA_R_32F, CUDA_R_32F,
                                    CUBLAS_COMPUTE_32F_FAST_TF32);
  measure_gemm<half, half, float>(sheet, handle, "f16_gemm", CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F);
  measure_gemm<int8_t, int, int>(sheet, handle, "int8_gemm", CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I);
  const Owned<float> vectors = allocate<float>(512);
  const float one = 1;
  const auto add = [&] { CHECK(cublasSaxpy(handle, 256, &one, vectors.get(), 1, vectors.get() + 256, 1)); };
  sheet.measured("cublas.vector_latency_ns", median_of(9, [&] { return queued_ns(add, nullptr); }));
  CHECK(cublasDestroy(handle));
}

// Fits n * column_ns + factor * n^3 / gflops through two orders. The matrix is positive definite.
template <class Factorise>
void measure_factorisation(Sheet& sheet, const std::string& key, double factor, double* matrix, int large,
                           Factorise factorise) {
  const auto ns_per_column = [&](int n) {
    return median_of(3, [&] {
      fill(matrix, n, 8.0F * n);
      return event_ns([&] { factorise(n); }) / n;
    });
  };
  constexpr int kSmall = 512;
  const double small_ns = ns_per_column(kSmall);
  const double gflops = factor * (1.0 * large * large - kSmall * kSmall) / (ns_per_column(large) - small_ns);
  sheet.measured("cusolver." + key + ".column_ns", small_ns - factor * kSmall * kSmall / gflops);
  sheet.measured("cusolver." + key + ".gflops", gflops);
}

void measure_cusolver(Sheet& sheet) {
  constexpr int kOrder = 8192, kEigenOrder = 4096, kWork = 2 * kOrder * kOrder;
  cusolverDnHandle_t handle = nullptr;
  CHECK(cusolverDnCreate(&handle));
  const Owned<double> matrix = allocate<double>(kOrder * kOrder), work = allocate<double>(kWork),
                      vector = allocate<double>(kOrder);
  const Owned<int> pivots = allocate<int>(kOrder), info = allocate<int>(1);
  double* const a = matrix.get();
  measure_factorisation(sheet, "potrf", 1.0 / 3, a, kOrder, [&](int n) {
    CHECK(cusolverDnDpotrf(handle, CUBLAS_FILL_MODE_LOWER, n, a, n, work.get(), kWork, info.get()));
  });
  measure_factorisation(sheet, "getrf", 2.0 / 3, a, kOrder, [&](int n) {
    CHECK(cusolverDnDgetrf(handle, n, n, a, n, work.get(), pivots.get(), info.get()));
  });
  measure_factorisation(sheet, "geqrf", 4.0 / 3, a, kOrder, [&](int n) {
    CHECK(cusolverDnDgeqrf(handle, n, n, a, n, vector.get(), work.get(), kWork, info.get()));
  });
  measure_factorisation(sheet, "syevd", 4, a, kEigenOrder, [&](int n) {
    CHECK(cusolverDnDsyevd(handle, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, a, n, vector.get(),
                           work.get(), kWork, info.get()));
  });
  CHECK(cusolverDnDestroy(handle));
}

const Topic topic("libraries", [](Sheet& sheet) {
  measure_cublas(sheet);
  measure_cusolver(sheet);
});

}  // namespace
}  // namespace calibrate
