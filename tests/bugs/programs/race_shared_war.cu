// A block-sum function is called twice; the second call overwrites scratch that slow warps still read.
// finds: race
#include <cstdio>
#include <vector>

constexpr int THREADS = 128;

__device__ float block_sum(float v) {
  __shared__ float per_warp[THREADS / 32];
  for (int d = 16; d > 0; d /= 2) v += __shfl_down_sync(0xffffffff, v, d);
  if (threadIdx.x % 32 == 0) per_warp[threadIdx.x / 32] = v;  // <- here
  __syncthreads();
  float sum = 0;
  for (int w = 0; w < THREADS / 32; ++w) sum += per_warp[w];  // <- here
#ifndef BUG
  __syncthreads();
#endif
  return sum;
}

__global__ void layer_norm(float* rows) {
  float* p = rows + blockIdx.x * THREADS + threadIdx.x;
  float centred = *p - block_sum(*p) / THREADS;             // <- here
  float variance = block_sum(centred * centred) / THREADS;  // <- here
  *p = centred / sqrtf(variance);
}

int main() {
  std::vector<float> h(2 * THREADS);
  for (size_t i = 0; i < h.size(); ++i) h[i] = i % 2 ? 7.0f : 3.0f;
  float* rows;
  cudaMalloc(&rows, h.size() * sizeof(float));
  cudaMemcpy(rows, h.data(), h.size() * sizeof(float), cudaMemcpyHostToDevice);
  layer_norm<<<2, THREADS>>>(rows);
  cudaMemcpy(h.data(), rows, h.size() * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(rows);
  bool ok = true;
  for (size_t i = 0; i < h.size(); ++i) ok &= h[i] == (i % 2 ? 1.0f : -1.0f);
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
