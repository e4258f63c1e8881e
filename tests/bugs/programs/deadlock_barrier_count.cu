// A cuda::barrier expects one arrival more than the block has threads.
// finds: deadlock|barrier
// not with: -G
#include <cuda/barrier>

#include "buffer.h"

__global__ void rotate(int* out) {
  __shared__ cuda::barrier<cuda::thread_scope_block> filled;
  __shared__ int slots[64];
#ifdef BUG
  if (threadIdx.x == 0) init(&filled, blockDim.x + 1);  // <- here
#else
  if (threadIdx.x == 0) init(&filled, blockDim.x);
#endif
  __syncthreads();
  slots[threadIdx.x] = threadIdx.x;
  filled.arrive_and_wait();  // <- here
  out[threadIdx.x] = slots[(threadIdx.x + 33) % 64];
}

int main() {
  const Buffer<int> out(64);
  rotate<<<1, 64>>>(out);
  return conclude(out.at(0) == 33);
}
