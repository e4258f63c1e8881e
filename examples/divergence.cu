// A warp runs one instruction at a time, so lanes that branch apart take turns. Here each item needs one of
// four computations. The same items are dealt out twice: so that every warp has all four kinds, and so that
// each has one. Usage: divergence [ITEMS]
#include "tour.h"

template <class Step>
__host__ __device__ unsigned repeat(unsigned x, Step step) {
  for (int round = 0; round < 256; ++round) x = step(x);
  return x;
}

__host__ __device__ unsigned process(int item) {
  if (item % 4 == 0) return repeat(item, [](unsigned x) { return (x ^ x >> 7) * 2654435761u; });
  if (item % 4 == 1) return repeat(item, [](unsigned x) { return x * 69069u + (x >> 11); });
  if (item % 4 == 2) return repeat(item, [](unsigned x) { return (x ^ 0x5bd1e995u) + (x >> 3); });
  return repeat(item, [](unsigned x) { return (x + 12345u) ^ x << 5; });
}

__global__ void mixed_warps(unsigned* out) {
  const int item = blockIdx.x * 128 + threadIdx.x;
  out[item] = process(item);
}

__global__ void sorted_warps(unsigned* out) {
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  const int item = blockIdx.x * 128 + lane * 4 + warp;
  out[item] = process(item);
}

int main(int argc, char** argv) {
  const int count = size_argument(argc, argv, 1 << 20, 128, 1 << 26);
  const DeviceArray<unsigned> mixed(count), sorted(count);
  measure("mixed warps", [&] { mixed_warps<<<count / 128, 128>>>(mixed); });
  measure("sorted warps", [&] { sorted_warps<<<count / 128, 128>>>(sorted); });

  const std::vector<unsigned> results = mixed.to_host();
  expect(results == sorted.to_host(), "the two kernels disagree");
  for (int item = 0; item < count; item += 101) expect(results[item] == process(item), "a result is wrong");
  std::printf("%d items agree; the last is %08x\n", count, results.back());
}
