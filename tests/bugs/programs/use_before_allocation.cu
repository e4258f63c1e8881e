// A stream uses memory whose stream-ordered allocation it has not waited for.
// finds: use-after-free|race|out-of-bounds
#include "buffer.h"

__global__ void set(int* value) {
  *value = 1;  // <- here
}

int main() {
  cudaStream_t first, second;
  cudaEvent_t allocated;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEventCreate(&allocated);
  int* value;
  cudaMallocAsync(&value, sizeof(int), first);  // <- here
  cudaEventRecord(allocated, first);
#ifndef BUG
  cudaStreamWaitEvent(second, allocated);
#endif
  set<<<1, 1, 0, second>>>(value);  // <- here
  cudaFreeAsync(value, second);
  cudaDeviceSynchronize();
  return conclude(true);
}
