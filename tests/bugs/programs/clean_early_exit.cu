// No mistake: spare threads leave before a barrier, and lanes drop what they shuffle in.
// finds: none
#include "buffer.h"

__global__ void reverse(int* out, int count) {
  __shared__ int slots[128];
  if (threadIdx.x >= count) return;
  const unsigned mask = threadIdx.x < 64 ? 0xffffffff : (1u << (count - 64)) - 1;
  const int next = __shfl_down_sync(mask, threadIdx.x, 1);
  slots[threadIdx.x] = threadIdx.x + 1 < count && threadIdx.x % 32 != 31 ? next : 0;
  __syncthreads();
  out[threadIdx.x] = slots[count - 1 - threadIdx.x];
}

int main() {
  const Buffer<int> out(128);
  reverse<<<1, 128>>>(out, 70);
  return conclude(out.at(1) == 69);
}
