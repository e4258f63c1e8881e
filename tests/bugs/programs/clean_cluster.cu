// No mistake: a histogram spread over the shared memory of a cluster and updated by remote atomics.
// finds: none
#include <cooperative_groups.h>

#include <cstdio>
namespace cg = cooperative_groups;

constexpr int CLUSTER = 2, PER_BLOCK = 16, BINS = CLUSTER * PER_BLOCK, BLOCKS = 4, THREADS = 64;

__global__ void __cluster_dims__(CLUSTER) histogram(int* out) {
  __shared__ int bins[PER_BLOCK];
  cg::cluster_group cluster = cg::this_cluster();
  if (threadIdx.x < PER_BLOCK) bins[threadIdx.x] = 0;
  cluster.sync();
  const int bin = (blockIdx.x * THREADS + threadIdx.x) * 11 % BINS;
  atomicAdd(cluster.map_shared_rank(bins, bin / PER_BLOCK) + bin % PER_BLOCK, 1);
  cluster.sync();
  if (threadIdx.x < PER_BLOCK)
    atomicAdd(&out[cluster.block_rank() * PER_BLOCK + threadIdx.x], bins[threadIdx.x]);
}

int main() {
  int *out, h[BINS] = {};
  cudaMalloc(&out, sizeof h);
  cudaMemset(out, 0, sizeof h);
  histogram<<<BLOCKS, THREADS>>>(out);
  cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool ok = true;
  for (int count : h) ok &= count == BLOCKS * THREADS / BINS;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
