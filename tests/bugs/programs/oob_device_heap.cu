// In-kernel malloc is given a count of elements instead of bytes.
// finds: out-of-bounds
#include <cstdio>

__global__ void count_paths(int columns, int* out) {
#ifdef BUG
  int* row = static_cast<int*>(malloc(columns));
#else
  int* row = static_cast<int*>(malloc(columns * sizeof(int)));
#endif
  if (!row) return;
  for (int c = 0; c < columns; ++c) row[c] = 1;  // <- here
  for (int r = 0; r < threadIdx.x; ++r)
    for (int c = 1; c < columns; ++c) row[c] += row[c - 1];  // <- here
  out[threadIdx.x] = row[columns - 1];                       // <- here
  free(row);
}

int main() {
  int *out, h[4] = {};
  cudaMalloc(&out, sizeof h);
  cudaMemset(out, 0, sizeof h);
  count_paths<<<1, 4>>>(8, out);
  cudaMemcpy(h, out, sizeof h, cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool ok = h[0] == 1 && h[1] == 8 && h[2] == 36 && h[3] == 120;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
