// Every thread frees the buffer that only the first allocated.
// finds: invalid-free
#include "buffer.h"

__global__ void share(int* out) {
  __shared__ int* common;
  if (threadIdx.x == 0) common = new int[blockDim.x];
  __syncthreads();
  common[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = common[blockDim.x - 1 - threadIdx.x];
  __syncthreads();
#ifdef BUG
  delete[] common;  // <- here
#else
  if (threadIdx.x == 0) delete[] common;
#endif
}

int main() {
  const Buffer<int> out(64);
  share<<<1, 64>>>(out);
  return conclude(out.at(0) == 63);
}
