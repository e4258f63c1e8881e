// A tile of 16 lanes synchronises itself, but reads what the other half of its warp wrote.
// finds: race
#include <cooperative_groups.h>

#include "buffer.h"

__global__ void mirror(char* out) {
  __shared__ char bytes[64];
  const auto tile = cooperative_groups::tiled_partition<16>(cooperative_groups::this_thread_block());
  bytes[threadIdx.x] = threadIdx.x;  // <- here
  tile.sync();
#ifdef BUG
  out[threadIdx.x] = bytes[threadIdx.x ^ 31];  // <- here
#else
  out[threadIdx.x] = bytes[threadIdx.x ^ 15];
#endif
}

int main() {
  const Buffer<char> out(64);
  mirror<<<1, 64>>>(out);
  return conclude(out.at(0) == 15);
}
