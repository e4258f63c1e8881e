// Threads keep a maximum by comparing and then storing, through a volatile pointer.
// finds: race
#include "buffer.h"

__global__ void maximum(volatile int* best) {
  const int value = blockIdx.x * 7 % 5;
  if (threadIdx.x != 0) return;
#ifdef BUG
  if (value > *best)  // <- here
    *best = value;    // <- here
#else
  atomicMax(const_cast<int*>(best), value);
#endif
}

int main() {
  const Buffer<int> best(1);
  maximum<<<5, 32>>>(best);
  return conclude(best.at(0) == 4);
}
