// A lock between blocks is fenced only as far as the block.
// finds: race
#include "buffer.h"

__device__ void fence() {
#ifdef BUG
  __threadfence_block();
#else
  __threadfence();
#endif
}

__global__ void add(int* lock, double* total) {
  if (threadIdx.x != 0) return;
  while (atomicExch(lock, 1) != 0) {
  }
  fence();
  *total += 0.5;  // <- here
  fence();
  atomicExch(lock, 0);
}

int main() {
  const Buffer<int> lock(1);
  const Buffer<double> total(1);
  add<<<8, 32>>>(lock, total);
  return conclude(total.at(0) == 4);
}
