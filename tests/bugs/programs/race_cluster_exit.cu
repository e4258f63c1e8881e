// A block leaves while its neighbour still reads its shared memory.
// finds: race|barrier|use-after-free
#include <cooperative_groups.h>

#include "buffer.h"

__global__ void __cluster_dims__(2) swap(int* out) {
  __shared__ int own;
  const auto cluster = cooperative_groups::this_cluster();
  if (threadIdx.x == 0) own = blockIdx.x;
  cluster.sync();
  out[blockIdx.x * 32 + threadIdx.x] = *cluster.map_shared_rank(&own, cluster.block_rank() ^ 1);  // <- here
#ifndef BUG
  cluster.sync();
#endif
}

int main() {
  const Buffer<int> out(64);
  swap<<<2, 32>>>(out);
  return conclude(out.at(0) == 1);
}
