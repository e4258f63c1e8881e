// The product of sgemm.cu, through cublasSgemm. Prints its best time.
// Usage: cublas_sgemm SIZE
#include <cublas_v2.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "../examples/check.h"

int main(int argc, char** argv) {
  const int n = argc == 2 ? std::atoi(argv[1]) : 0;
  cublasHandle_t handle;
  if (n <= 0 || n > 16384 || cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) {
    std::fprintf(stderr, "usage: heddle run cublas_sgemm SIZE, up to 16384\n");
    return EXIT_FAILURE;
  }
  const auto matrix_of = [&](float value) {
    const std::vector<float> values(static_cast<size_t>(n) * n, value);
    float* matrix;
    CHECK(cudaMalloc(&matrix, values.size() * sizeof(float)));
    CHECK(cudaMemcpy(matrix, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice));
    return matrix;
  };
  float *a = matrix_of(0.5F), *b = matrix_of(0.25F), *c = matrix_of(NAN);
  const float one = 1, zero = 0;
  double best = INFINITY;
  for (int round = 0; round < 10; ++round) {
    const auto start = std::chrono::steady_clock::now();
    cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, n, n, n, &one, b, n, a, n, &zero, c, n);
    CHECK(cudaDeviceSynchronize());
    best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  float last;
  CHECK(cudaMemcpy(&last, c + n * n - 1, sizeof last, cudaMemcpyDeviceToHost));
  std::printf("seconds %g\nerror %g\n", best, std::abs(last - n / 8.0));
}
