// The next tile's asynchronous copy starts while other warps still read this one.
// finds: race
#include <cuda_pipeline.h>

#include "buffer.h"

__global__ void sweep(const int4* in, int* out, int tiles) {
  __shared__ int4 tile[64];
  int sum = 0;
  for (int i = 0; i < tiles; ++i) {
    __pipeline_memcpy_async(&tile[threadIdx.x], &in[i * 64 + threadIdx.x], 16);  // <- here
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    sum += tile[63 - threadIdx.x].y + 1;  // <- here
#ifndef BUG
    __syncthreads();
#endif
  }
  out[threadIdx.x] = sum;
}

int main() {
  const Buffer<int4> in(192);
  const Buffer<int> out(64);
  sweep<<<1, 64>>>(in, out, 3);
  return conclude(out.at(0) == 3);
}
