// The two halves of a block wait at different __syncthreads calls, one in each arm of a branch.
// finds: barrier
#include <cstdio>

constexpr int HALF = 64;

__global__ void swap_halves(const float* in, float* low_out, int* high_out) {
  __shared__ float low[HALF];
  __shared__ int high[HALF];
  const int t = threadIdx.x % HALF;
#ifdef BUG
  if (threadIdx.x < HALF) {
    low[t] = sqrtf(in[t]);
    __syncthreads();  // <- here
    high_out[t] = high[t];
  } else {
    high[t] = int(in[t]) + 1;
    __syncthreads();  // <- here
    low_out[t] = low[t];
  }
#else
  if (threadIdx.x < HALF)
    low[t] = sqrtf(in[t]);
  else
    high[t] = int(in[t]) + 1;
  if (in[0] > 0)
    __syncthreads();  // conditional, but the same for the whole block
  else
    return;
  if (threadIdx.x < HALF)
    high_out[t] = high[t];
  else
    low_out[t] = low[t];
#endif
}

int main() {
  float h[HALF], *in, *low_out, root = 0;
  int *high_out, next = 0;
  for (float& v : h) v = 49.0f;
  cudaMalloc(&in, sizeof h);
  cudaMalloc(&low_out, sizeof h);
  cudaMalloc(&high_out, HALF * sizeof(int));
  cudaMemcpy(in, h, sizeof h, cudaMemcpyHostToDevice);
  swap_halves<<<1, 2 * HALF>>>(in, low_out, high_out);
  cudaMemcpy(&root, low_out + 3, sizeof root, cudaMemcpyDeviceToHost);
  cudaMemcpy(&next, high_out + 3, sizeof next, cudaMemcpyDeviceToHost);
  cudaFree(in);
  cudaFree(low_out);
  cudaFree(high_out);
  bool ok = root == 7.0f && next == 50;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
