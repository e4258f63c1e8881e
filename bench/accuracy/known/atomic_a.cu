// Atomics: a 4096-bin histogram of 4M bell-shaped samples, and a dot product whose warps all add to one
// address.
#include "../case.h"

constexpr int BINS = 4096;

KERNEL hist_global(unsigned* bins, const uint16_t* in) {
  atomicAdd(&bins[in[blockIdx.x * blockDim.x + threadIdx.x]], 1u);
}

template <class F>
__device__ void privatised(unsigned* bins, F count) {
  __shared__ unsigned local[BINS];
  for (int b = threadIdx.x; b < BINS; b += blockDim.x) local[b] = 0;
  __syncthreads();
  count(local);
  __syncthreads();
  for (int b = threadIdx.x; b < BINS; b += blockDim.x)
    if (local[b]) atomicAdd(&bins[b], local[b]);
}

// Many blocks, so that merging their private histograms is most of the work.
KERNEL hist_shared(unsigned* bins, const uint16_t* in, int n) {
  privatised(bins, [&](unsigned* local) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
      atomicAdd(&local[in[i]], 1u);
  });
}

KERNEL hist_persistent(unsigned* bins, const uint4* in, int n) {
  privatised(bins, [&](unsigned* local) {
    auto pair = [&](unsigned w) { atomicAdd(&local[w & 0xffff], 1u), atomicAdd(&local[w >> 16], 1u); };
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
      uint4 v = in[i];
      pair(v.x), pair(v.y), pair(v.z), pair(v.w);
    }
  });
}

KERNEL dot_contended(float* total, const float* a, const float* b) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = a[i] * b[i];
  for (int d = 16; d; d /= 2) v += __shfl_down_sync(ALL_LANES, v, d);
  if (threadIdx.x % 32 == 0) atomicAdd(total, v);
}

int main() {
  const int n = 4 << 20, length = 1 << 20;
  uint16_t* in = generate<uint16_t>(n, [] { return below(BINS / 2) + below(BINS / 2) + 1; });
  unsigned* bins = output<unsigned>(BINS);
  hist_global<<<n / 256, 256>>>(bins, in);
  report("hist_global", bins, BINS);
  hist_shared<<<2048, 256>>>(bins, in, n);
  report("hist_shared", bins, BINS);
  hist_persistent<<<128, 1024>>>(bins, (uint4*)in, n / 8);
  report("hist_persistent", bins, BINS);

  float *a = floats(length, 0.1f, 1), *b = floats(length, 0.1f, 1), *total = output<float>(1);
  dot_contended<<<length / 256, 256>>>(total, a, b);
  report("dot_contended", total, 1);
}
