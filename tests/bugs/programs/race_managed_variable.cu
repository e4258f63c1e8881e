// The host reads a __managed__ counter without waiting.
// finds: race
#include "buffer.h"

__managed__ int hits;

__global__ void count() {
  atomicAdd(&hits, 1);  // <- here
}

int main() {
  hits = 0;
  count<<<2, 32>>>();  // <- here
#ifndef BUG
  cudaDeviceSynchronize();
#endif
  return conclude(hits == 64);  // <- here
}
