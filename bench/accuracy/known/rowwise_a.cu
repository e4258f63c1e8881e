// Row-wise normalisation: the softmax of 8192 rows of 512 logits.
#include "../case.h"

constexpr int COLS = 512, THREADS = 256;

KERNEL softmax_thread(float* out, const float* in, int cols) {
  int base = (blockIdx.x * blockDim.x + threadIdx.x) * cols;
  float top = -3e38f, sum = 0;
  for (int c = 0; c < cols; c++) top = fmaxf(top, in[base + c]);
  for (int c = 0; c < cols; c++) sum += expf(in[base + c] - top);
  for (int c = 0; c < cols; c++) out[base + c] = expf(in[base + c] - top) / sum;
}

template <class F>
__device__ float acrossBlock(float v, F combine) {
  __shared__ float part[THREADS];
  part[threadIdx.x] = v;
  __syncthreads();
  for (int d = THREADS / 2; d; d /= 2) {
    if (threadIdx.x < d) part[threadIdx.x] = combine(part[threadIdx.x], part[threadIdx.x + d]);
    __syncthreads();
  }
  return part[0];
}

KERNEL softmax_block(float* out, const float* in, int cols) {
  int base = blockIdx.x * cols;
  float top = -3e38f, sum = 0;
  for (int c = threadIdx.x; c < cols; c += THREADS) top = fmaxf(top, in[base + c]);
  top = acrossBlock(top, [](float a, float b) { return fmaxf(a, b); });
  for (int c = threadIdx.x; c < cols; c += THREADS) sum += expf(in[base + c] - top);
  sum = acrossBlock(sum, [](float a, float b) { return a + b; });
  for (int c = threadIdx.x; c < cols; c += THREADS) out[base + c] = expf(in[base + c] - top) / sum;
}

// A warp a row, read once into registers.
KERNEL softmax_warp(float4* out, const float4* in) {
  constexpr int PARTS = COLS / 128;
  int base = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * (COLS / 4) + threadIdx.x % 32;
  float4 v[PARTS];
  float top = -3e38f, sum = 0;
#pragma unroll
  for (int k = 0; k < PARTS; k++) {
    v[k] = in[base + 32 * k];
    top = fmaxf(top, fmaxf(fmaxf(v[k].x, v[k].y), fmaxf(v[k].z, v[k].w)));
  }
  for (int d = 16; d; d /= 2) top = fmaxf(top, __shfl_xor_sync(ALL_LANES, top, d));
#pragma unroll
  for (int k = 0; k < PARTS; k++) {
    v[k] =
        make_float4(__expf(v[k].x - top), __expf(v[k].y - top), __expf(v[k].z - top), __expf(v[k].w - top));
    sum += v[k].x + v[k].y + v[k].z + v[k].w;
  }
  for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, d);
  float scale = 1 / sum;
#pragma unroll
  for (int k = 0; k < PARTS; k++)
    out[base + 32 * k] = make_float4(v[k].x * scale, v[k].y * scale, v[k].z * scale, v[k].w * scale);
}

int main() {
  const int rows = 8192, n = rows * COLS;
  float *in = floats(n, -4, 4), *out = output<float>(n);
  softmax_thread<<<rows / 64, 64>>>(out, in, COLS);
  report("softmax_thread", out, n);
  softmax_block<<<rows, THREADS>>>(out, in, COLS);
  report("softmax_block", out, n);
  softmax_warp<<<rows / 4, 128>>>((float4*)out, (float4*)in);
  report("softmax_warp", out, n);
}
