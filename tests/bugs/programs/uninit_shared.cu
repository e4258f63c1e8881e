// The last stage of a block sum reads all 32 per-warp slots, though only four warps wrote theirs.
// finds: uninitialized
#include <cstdio>
#include <vector>

__device__ float warp_sum(float v) {
  for (int d = 16; d > 0; d /= 2) v += __shfl_xor_sync(0xffffffff, v, d);  // <- here
  return v;
}

__global__ void squared_norm(const float* x, float* out) {
  __shared__ float per_warp[32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  float v = x[blockIdx.x * blockDim.x + threadIdx.x];
  v = warp_sum(v * v);
  if (lane == 0) per_warp[warp] = v;
  __syncthreads();
  if (warp != 0) return;
#ifdef BUG
  v = per_warp[lane];  // <- here
#else
  v = lane < blockDim.x / 32 ? per_warp[lane] : 0.0f;
#endif
  v = warp_sum(v);                     // <- here
  if (lane == 0) out[blockIdx.x] = v;  // <- here
}

int main() {
  const int rows = 3, width = 128;
  std::vector<float> h(rows * width, 2.0f);
  float *x, *out;
  cudaMalloc(&x, h.size() * sizeof(float));
  cudaMalloc(&out, rows * sizeof(float));
  cudaMemcpy(x, h.data(), h.size() * sizeof(float), cudaMemcpyHostToDevice);
  squared_norm<<<rows, width>>>(x, out);
  cudaMemcpy(h.data(), out, rows * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(x);
  cudaFree(out);
  bool ok = h[0] == 4.0f * width && h[rows - 1] == 4.0f * width;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
