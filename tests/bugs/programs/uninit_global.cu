// cudaMemset is given a count of elements instead of bytes, so most accumulators start with garbage.
// finds: uninitialized
#include <cstdio>

constexpr int GROUPS = 32;

struct Summary {
  char grade;
  double mean;
};  // seven bytes of padding, never written, are copied to the host

__global__ void accumulate(int* totals) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&totals[i % GROUPS], i % GROUPS);  // <- here
}

__global__ void summarise(const int* totals, int members, Summary* out) {
  double mean = double(totals[threadIdx.x]) / members;  // <- here
  out[threadIdx.x].mean = mean;                         // <- here
  out[threadIdx.x].grade = mean >= 16 ? 'A' : 'B';      // <- here
}

int main() {
  int* totals;
  Summary *out, h[GROUPS];
  cudaMalloc(&totals, GROUPS * sizeof(int));
  cudaMalloc(&out, sizeof h);
#ifdef BUG
  cudaMemset(totals, 0, GROUPS);
#else
  cudaMemset(totals, 0, GROUPS * sizeof(int));
#endif
  accumulate<<<4, 128>>>(totals);
  summarise<<<1, GROUPS>>>(totals, 4 * 128 / GROUPS, out);
  cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
  cudaFree(totals);
  cudaFree(out);
  bool ok = true;
  for (int g = 0; g < GROUPS; ++g) ok &= h[g].mean == g && h[g].grade == (g >= 16 ? 'A' : 'B');
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
