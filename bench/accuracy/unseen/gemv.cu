// y = A' x for a matrix of 1024 x 8192 halves, as in a language model's decoding, from small grids to large.
#include <cuda_fp16.h>

#include "../case.h"

constexpr int kRows = 1024, kColumns = 8192;

// A thread a column, in 32 blocks.
KERNEL gemv_narrow(float* y, const half* a, const float* x) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int row = 0; row < kRows; ++row) sum += __half2float(a[row * kColumns + column]) * x[row];
  y[column] = sum;
}

// The warps of a block share 64 columns, and add up through shared memory.
KERNEL gemv_block(float* y, const half2* a, const float* x) {
  __shared__ float2 parts[16][32];
  const int pair = blockIdx.x * 32 + threadIdx.x;
  float2 sum = {};
  for (int row = threadIdx.y; row < kRows; row += 16) {
    const float2 two = __half22float2(a[row * (kColumns / 2) + pair]);
    sum.x += two.x * x[row], sum.y += two.y * x[row];
  }
  parts[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.y > 0) return;
  for (int warp = 1; warp < 16; ++warp)
    sum.x += parts[warp][threadIdx.x].x, sum.y += parts[warp][threadIdx.x].y;
  y[2 * pair] = sum.x, y[2 * pair + 1] = sum.y;
}

// A thread takes eight columns of 16 rows, and adds its part atomically.
KERNEL gemv_split(float* y, const uint4* a, const float* x) {
  const int group = blockIdx.x * blockDim.x + threadIdx.x;
  float sums[8] = {};
  for (int i = 0; i < 16; ++i) {
    const int row = blockIdx.y * 16 + i;
    const uint4 bits = a[row * (kColumns / 8) + group];
    for (int j = 0; j < 8; ++j) sums[j] += __half2float(reinterpret_cast<const half*>(&bits)[j]) * x[row];
  }
  for (int j = 0; j < 8; ++j) atomicAdd(&y[8 * group + j], sums[j]);
}

int main() {
  half* a = generate<half>(kRows * kColumns, [] { return __float2half(uniform(-1, 1)); });
  float *x = floats(kRows), *y = output<float>(kColumns);
  gemv_narrow<<<kColumns / 256, 256>>>(y, a, x);
  report("gemv_narrow", y, kColumns);
  gemv_block<<<kColumns / 64, dim3(32, 16)>>>(y, (half2*)a, x);
  report("gemv_block", y, kColumns);
  gemv_split<<<dim3(kColumns / 8 / 128, kRows / 16), 128>>>(y, (uint4*)a, x);
  report("gemv_split", y, kColumns);
}
