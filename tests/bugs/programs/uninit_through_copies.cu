// Unwritten memory is copied twice, which is harmless, and then decides a branch.
// finds: uninitialized
#include "buffer.h"

__global__ void copy(const int* in, int* out) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void count_positive(const int* values, int* count) {
  if (values[threadIdx.x] > 0) atomicAdd(count, 1);  // <- here
}

int main() {
  const Buffer<int> first(64, false), second(64, false), third(64, false), count(1);
  cudaMemset(first, 1, 40 * sizeof(int));
  cudaMemcpy(second, first, 64 * sizeof(int), cudaMemcpyDeviceToDevice);
  copy<<<1, 64>>>(second, third);
#ifdef BUG
  count_positive<<<1, 64>>>(third, count);
#else
  count_positive<<<1, 40>>>(third, count);
#endif
  return conclude(count.at(0) == 40);
}
