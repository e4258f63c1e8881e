// A signed char indexes a __device__ table.
// finds: out-of-bounds
#include "buffer.h"

__device__ int before[256], counts[256];

__global__ void tally(const char* text, int* out) {
#ifdef BUG
  atomicAdd(&counts[text[threadIdx.x]], 1);  // <- here
#else
  atomicAdd(&counts[static_cast<unsigned char>(text[threadIdx.x])], 1);
#endif
  __syncthreads();
  out[threadIdx.x] = counts[0xe9] + before[threadIdx.x];
}

int main() {
  const Buffer<char> text(32);
  const Buffer<int> out(32);
  cudaMemset(text, 0xe9, 2);
  tally<<<1, 32>>>(text, out);
  return conclude(out.at(0) == 2);
}
