// A full mask names lanes that have gone on to the block's barrier.
// finds: barrier|deadlock
#include "buffer.h"

__global__ void count_odd(int* out, int count) {
  unsigned odd = 0;
#ifdef BUG
  const unsigned mask = 0xffffffff;
#else
  const unsigned mask = __ballot_sync(0xffffffff, threadIdx.x < count);
#endif
  if (threadIdx.x < count) odd = __ballot_sync(mask, threadIdx.x % 2);  // <- here
  __syncthreads();
  out[threadIdx.x] = __popc(odd);
}

int main() {
  const Buffer<int> out(32);
  count_odd<<<1, 32>>>(out, 20);
  return conclude(out.at(0) == 10);
}
