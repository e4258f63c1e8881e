// Only some threads call a function that has a barrier; the rest go on to their own.
// finds: barrier
#include "buffer.h"

__device__ __noinline__ int neighbour(int* slots, int value) {
  slots[threadIdx.x] = value;
  __syncthreads();  // <- here
  return slots[threadIdx.x ^ 1];
}

__global__ void pair_up(int* out, int count) {
  __shared__ int slots[64];
  int value = 0;
#ifdef BUG
  if (threadIdx.x < count) value = neighbour(slots, threadIdx.x);  // <- here
#else
  value = neighbour(slots, threadIdx.x);
#endif
  if (__syncthreads_or(value == 3)) out[threadIdx.x] = value;  // <- here
}

int main() {
  const Buffer<int> out(64);
  pair_up<<<1, 64>>>(out, 48);
  return conclude(out.at(2) == 3);
}
