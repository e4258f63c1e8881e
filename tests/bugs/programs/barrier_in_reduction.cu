// The barrier of a tree sum stands inside the branch.
// finds: barrier
#include "buffer.h"

__global__ void sum(int* out) {
  __shared__ int s[128];
  s[threadIdx.x] = 1;
  __syncthreads();
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) {
      s[threadIdx.x] += s[threadIdx.x + half];
#ifdef BUG
      __syncthreads();  // <- here
#endif
    }
#ifndef BUG
    __syncthreads();
#endif
  }
  if (threadIdx.x == 0) *out = s[0];
}

int main() {
  const Buffer<int> out(1);
  sum<<<1, 128>>>(out);
  return conclude(out.at(0) == 128);
}
