// No mistake: a block-wide two-stage cuda::pipeline, in which threads read what other threads copied.
// finds: none
#include <cooperative_groups.h>

#include <cstdio>
#include <cuda/pipeline>
#include <vector>
namespace cg = cooperative_groups;

constexpr int THREADS = 64, STAGES = 2;

__global__ void mirrored_sums(const int* in, int tiles, int* out) {
  __shared__ int stage[STAGES][THREADS];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, STAGES> state;
  auto block = cg::this_thread_block();
  auto pipe = cuda::make_pipeline(block, &state);
  int sum = 0;
  for (int used = 0, fetched = 0; used < tiles; ++used) {
    for (; fetched < tiles && fetched < used + STAGES; ++fetched) {
      pipe.producer_acquire();
      cuda::memcpy_async(&stage[fetched % STAGES][threadIdx.x], in + fetched * THREADS + threadIdx.x,
                         sizeof(int), pipe);
      pipe.producer_commit();
    }
    pipe.consumer_wait();
    sum += stage[used % STAGES][THREADS - 1 - threadIdx.x];
    pipe.consumer_release();
  }
  out[threadIdx.x] = sum;
}

int main() {
  const int tiles = 6;
  std::vector<int> h(tiles * THREADS);
  for (size_t i = 0; i < h.size(); ++i) h[i] = i;
  int *in, *out;
  cudaMalloc(&in, h.size() * sizeof(int));
  cudaMalloc(&out, THREADS * sizeof(int));
  cudaMemcpy(in, h.data(), h.size() * sizeof(int), cudaMemcpyHostToDevice);
  mirrored_sums<<<1, THREADS>>>(in, tiles, out);
  cudaMemcpy(h.data(), out, THREADS * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(out);
  bool ok = true;
  for (int t = 0; t < THREADS; ++t) ok &= h[t] == 15 * THREADS + tiles * (THREADS - 1 - t);
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
