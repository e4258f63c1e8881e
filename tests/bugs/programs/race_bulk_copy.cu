// A block-wide memcpy_async is followed by __syncthreads, and not by its barrier.
// finds: race
#include <cooperative_groups.h>

#include <cuda/barrier>

#include "buffer.h"

__global__ void reverse(const int* in, int* out) {
  __shared__ alignas(16) int tile[64];
  __shared__ cuda::barrier<cuda::thread_scope_block> landed;
  const auto block = cooperative_groups::this_thread_block();
  if (threadIdx.x == 0) init(&landed, blockDim.x);
  block.sync();
  cuda::memcpy_async(block, tile, in, cuda::aligned_size_t<16>(sizeof tile), landed);  // <- here
#ifdef BUG
  block.sync();
#else
  landed.arrive_and_wait();
#endif
  out[threadIdx.x] = tile[63 - threadIdx.x] + 1;  // <- here
}

int main() {
  const Buffer<int> in(64), out(64);
  reverse<<<1, 64>>>(in, out);
  return conclude(out.at(4) == 1);
}
