// A thread counts in an array of its own that it has only partly cleared.
// finds: uninitialized
#include "buffer.h"

__global__ void most_common(int* out, int kinds) {
  int counts[16];
#ifdef BUG
  for (int i = 0; i < kinds / 2; ++i) counts[i] = 0;
#else
  for (int i = 0; i < kinds; ++i) counts[i] = 0;
#endif
  for (int i = 0; i < 24; ++i) ++counts[(i + threadIdx.x) % kinds];  // <- here
  out[threadIdx.x] = counts[threadIdx.x % kinds];                    // <- here
}

int main() {
  const Buffer<int> out(32);
  most_common<<<1, 32>>>(out, 12);
  return conclude(out.at(11) == 2);
}
