// An SM hides the wait for one warp's load by running other warps, until their data no longer fits in its
// cache. Each warp here walks round a ring of its own, and every load needs the result of the one before.
// Usage: latency [BLOCKS], where the default is one for each SM
#include "tour.h"

constexpr int kRing = 4096;  // words, which is 16 KiB
constexpr int kLoads = 4000, kMostWarps = 32;

__global__ void link_rings(int* next) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  next[i] = i / kRing * kRing + (i + 32) % kRing;
}

__global__ void walk(const int* next, int* distances) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int start = thread / 32 * kRing + thread % 32;
  int at = start;
  for (int load = 0; load < kLoads; ++load) at = next[at];
  distances[thread] = at - start;
}

int main(int argc, char** argv) {
  int sms = 0;
  CHECK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  const int blocks = size_argument(argc, argv, sms, 1, 1024);
  const DeviceArray<int> next(blocks * kMostWarps * kRing);
  link_rings<<<blocks * kMostWarps * kRing / 256, 256>>>(next);

  for (const int warps : {1, 2, 4, 8, 12, 16, 24, kMostWarps}) {
    const DeviceArray<int> distances(blocks * warps * 32);
    measure("warps: " + std::to_string(warps), [&] { walk<<<blocks, warps * 32>>>(next, distances); });
    for (const int distance : distances.to_host())
      expect(distance == kLoads * 32 % kRing, "a walk went astray");
  }
  std::printf("every warp made %d loads, and ended where it should\n", kLoads);
}
