// A reduction over 20 lanes shuffles from lanes outside its mask.
// finds: barrier|uninitialized
#include "buffer.h"

__global__ void sum(int* out, int count) {
  int value = threadIdx.x < count;
#ifdef BUG
  const unsigned mask = __ballot_sync(0xffffffff, threadIdx.x < count);
  if (threadIdx.x >= count) return;
#else
  const unsigned mask = 0xffffffff;
#endif
  for (int distance = 16; distance > 0; distance /= 2)
    value += __shfl_down_sync(mask, value, distance);  // <- here
  if (threadIdx.x == 0) *out = value;                  // <- here
}

int main() {
  const Buffer<int> out(1);
  sum<<<1, 32>>>(out, 20);
  return conclude(out.at(0) == 20);
}
