// Shared memory filled by an asynchronous copy is read after __syncthreads, with no wait for the copy.
// finds: race
#include <cuda_pipeline.h>

#include <cstdio>
#include <vector>

constexpr int COLUMNS = 32, ROWS = 4;

__global__ void add_bias(float* matrix, const float* bias) {
  __shared__ float staged[COLUMNS];
  if (threadIdx.y == 0) {
    __pipeline_memcpy_async(&staged[threadIdx.x], &bias[threadIdx.x], sizeof(float));  // <- here
    __pipeline_commit();
  }
  const int i = (blockIdx.x * ROWS + threadIdx.y) * COLUMNS + threadIdx.x;
  const float v = matrix[i];
#ifndef BUG
  if (threadIdx.y == 0) __pipeline_wait_prior(0);  // only the copying threads wait; the barrier does the rest
#endif
  __syncthreads();
  matrix[i] = v + staged[threadIdx.x];  // <- here
}

int main() {
  const int n = 2 * ROWS * COLUMNS;
  std::vector<float> h(n, 1.5f);
  float *matrix, *bias;
  cudaMalloc(&matrix, n * sizeof(float));
  cudaMalloc(&bias, COLUMNS * sizeof(float));
  cudaMemcpy(matrix, h.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemcpy(bias, h.data(), COLUMNS * sizeof(float), cudaMemcpyHostToDevice);
  add_bias<<<2, dim3(COLUMNS, ROWS)>>>(matrix, bias);
  cudaMemcpy(h.data(), matrix, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(matrix);
  cudaFree(bias);
  bool ok = true;
  for (float v : h) ok &= v == 3.0f;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
