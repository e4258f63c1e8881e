// No mistake: libcu++'s semaphore and latch guard plain data, across blocks and within one.
// finds: none
#include <cuda/latch>
#include <cuda/semaphore>

#include "buffer.h"

__device__ cuda::binary_semaphore<cuda::thread_scope_device> guard(1);

__global__ void add(int* total) {
  __shared__ int parts[64];
  __shared__ alignas(8) char storage[sizeof(cuda::latch<cuda::thread_scope_block>)];
  auto* filled = reinterpret_cast<cuda::latch<cuda::thread_scope_block>*>(storage);
  if (threadIdx.x == 0) new (filled) cuda::latch<cuda::thread_scope_block>(64);
  __syncthreads();
  parts[threadIdx.x] = 1;
  filled->arrive_and_wait();
  if (threadIdx.x % 16 != 0) return;
  guard.acquire();
  *total += parts[63 - threadIdx.x];
  guard.release();
}

int main() {
  const Buffer<int> total(1);
  add<<<4, 64>>>(total);
  return conclude(total.at(0) == 16);
}
