// No mistake: reductions and scans over tiles, coalesced groups, and a group's memcpy_async.
// finds: none
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "buffer.h"

namespace cg = cooperative_groups;

__global__ void totals(const int* in, int* out) {
  __shared__ int staged[128];
  const auto block = cg::this_thread_block();
  cg::memcpy_async(block, staged, in, sizeof staged);
  cg::wait(block);
  const int one = staged[127 - threadIdx.x] + 1;
  const auto half = cg::tiled_partition<64>(block);
  const int sum = cg::reduce(half, one, cg::plus<int>());
  if (half.thread_rank() == 0) atomicAdd(out, sum);
  if (threadIdx.x % 3 == 0) {
    const auto active = cg::coalesced_threads();
    const int rank = cg::inclusive_scan(active, one);
    if (active.thread_rank() == active.size() - 1) atomicAdd(out + 1, rank);
  }
}

int main() {
  const Buffer<int> in(128), out(2);
  totals<<<1, 128>>>(in, out);
  return conclude(out.at(0) == 128 && out.at(1) == 43);
}
