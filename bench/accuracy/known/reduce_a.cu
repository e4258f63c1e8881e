// Reductions: the sum of 4M integers.
#include "../case.h"

constexpr int THREADS = 256;

KERNEL sum_interleaved(unsigned* total, const unsigned* in) {
  __shared__ unsigned part[THREADS];
  unsigned t = threadIdx.x;
  part[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    if (t % (2 * step) == 0) part[t] += part[t + step];
    __syncthreads();
  }
  if (t == 0) atomicAdd(total, part[0]);
}

KERNEL sum_sequential(unsigned* total, const unsigned* in) {
  __shared__ unsigned part[THREADS];
  unsigned t = threadIdx.x;
  part[t] = in[blockIdx.x * blockDim.x + t];
  __syncthreads();
  for (unsigned step = blockDim.x / 2; step; step /= 2) {
    if (t < step) part[t] += part[t + step];
    __syncthreads();
  }
  if (t == 0) atomicAdd(total, part[0]);
}

__device__ void addBlock(unsigned* total, unsigned v) {
  __shared__ unsigned part[THREADS / 32];
  for (int d = 16; d; d /= 2) v += __shfl_down_sync(ALL_LANES, v, d);
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = v;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  v = threadIdx.x < THREADS / 32 ? part[threadIdx.x] : 0;
  for (int d = THREADS / 64; d; d /= 2) v += __shfl_down_sync(ALL_LANES, v, d);
  if (threadIdx.x == 0) atomicAdd(total, v);
}

KERNEL sum_shuffle(unsigned* total, const unsigned* in) {
  int i = blockIdx.x * 2 * THREADS + threadIdx.x;
  addBlock(total, in[i] + in[i + THREADS]);
}

KERNEL sum_gridstride(unsigned* total, const uint4* in, int n) {
  unsigned v = 0;
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n; i += gridDim.x * THREADS) {
    uint4 x = in[i];
    v += x.x + x.y + x.z + x.w;
  }
  addBlock(total, v);
}

int main() {
  const int n = 4 << 20;
  unsigned *in = generate<unsigned>(n, [] { return 1 + below(1000); }), *total = output<unsigned>(1);
  sum_interleaved<<<n / THREADS, THREADS>>>(total, in);
  report("sum_interleaved", total, 1);
  sum_sequential<<<n / THREADS, THREADS>>>(total, in);
  report("sum_sequential", total, 1);
  sum_shuffle<<<n / THREADS / 2, THREADS>>>(total, in);
  report("sum_shuffle", total, 1);
  sum_gridstride<<<1024, THREADS>>>(total, (uint4*)in, n / 4);
  report("sum_gridstride", total, 1);
}
