// A stream-ordered allocation gets the block that was just freed, and trusts its zeros.
// finds: uninitialized
#include "buffer.h"

__global__ void bump(int* values) {
  ++values[threadIdx.x];  // <- here
}

int main() {
  int *values, last = 0;
  for (int round = 0; round < 2; ++round) {
    cudaMallocAsync(&values, 128, 0);
#ifdef BUG
    if (round == 0) cudaMemsetAsync(values, 0, 128);
#else
    cudaMemsetAsync(values, 0, 128);
#endif
    bump<<<1, 32>>>(values);
    cudaMemcpy(&last, values, 4, cudaMemcpyDeviceToHost);
    cudaFreeAsync(values, 0);
  }
  return conclude(last == 1);
}
