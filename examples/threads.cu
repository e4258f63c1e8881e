// Who computes what: a grid is made of blocks, a block of warps, and a warp of 32 threads, its lanes.
// With -DBUG, the threads that the last block has to spare write past the end.
#include "tour.h"

struct Owner {
  int block, warp, lane;
};

__global__ void claim(Owner* owners, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifndef BUG
  if (i >= count) return;
#endif
  owners[i] = {int(blockIdx.x), int(threadIdx.x / warpSize), int(threadIdx.x % warpSize)};
}

int main() {
  constexpr int kCount = 200, kBlock = 80;
  const DeviceArray<Owner> claimed(kCount);
  claim<<<(kCount + kBlock - 1) / kBlock, kBlock>>>(claimed, kCount);

  const std::vector<Owner> owners = claimed.to_host();
  for (int i = 0; i < kCount; ++i) {
    const auto [block, warp, lane] = owners[i];
    expect(block * kBlock + warp * 32 + lane == i, "an element has the wrong owner");
    if (i + 1 < kCount && owners[i + 1].lane != 0) continue;
    std::printf("elements %3d to %3d: block %d, warp %d, %d lanes\n", i - lane, i, block, warp, lane + 1);
  }
}
