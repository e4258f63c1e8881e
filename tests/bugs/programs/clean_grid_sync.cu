// No mistake: an in-place scan across blocks, its reads and writes separated by cooperative grid syncs.
// finds: none
#include <cooperative_groups.h>

#include <cstdio>
#include <vector>
namespace cg = cooperative_groups;

__global__ void scan(int* v) {
  cg::grid_group grid = cg::this_grid();
  const int i = grid.thread_rank(), n = grid.size();
  for (int d = 1; d < n; d *= 2) {
    int before = i >= d ? v[i - d] : 0;
    grid.sync();
    v[i] += before;
    grid.sync();
  }
}

int main() {
  const int blocks = 4, threads = 64, n = blocks * threads;
  std::vector<int> h(n, 2);
  int* v;
  cudaMalloc(&v, n * sizeof(int));
  cudaMemcpy(v, h.data(), n * sizeof(int), cudaMemcpyHostToDevice);
  void* arguments[] = {&v};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(scan), blocks, threads, arguments);
  cudaMemcpy(h.data(), v, n * sizeof(int), cudaMemcpyDeviceToHost);
  cudaFree(v);
  bool ok = true;
  for (int i = 0; i < n; ++i) ok &= h[i] == 2 * (i + 1);
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
