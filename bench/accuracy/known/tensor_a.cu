// Tensor cores through wmma: C = A * B^T, with A and B 2048 x 512 in fp16 and C in fp32.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "../case.h"

using namespace nvcuda::wmma;
using FragA = fragment<matrix_a, 16, 16, 16, half, row_major>;
using FragB = fragment<matrix_b, 16, 16, 16, half, col_major>;
using FragC = fragment<accumulator, 16, 16, 16, float>;

// A warp a 16 x 16 tile, straight from global memory.
KERNEL hgemm_global(float* c, const half* a, const half* b, int n, int depth) {
  int warp = threadIdx.x / 32, row = blockIdx.y * 32 + warp / 2 * 16, col = blockIdx.x * 32 + warp % 2 * 16;
  FragA fa;
  FragB fb;
  FragC sum;
  fill_fragment(sum, 0.f);
  for (int k = 0; k < depth; k += 16) {
    load_matrix_sync(fa, a + row * depth + k, depth);
    load_matrix_sync(fb, b + col * depth + k, depth);
    mma_sync(sum, fa, fb, sum);
  }
  store_matrix_sync(c + row * n + col, sum, n, mem_row_major);
}

// Eight warps a 128 x 128 tile, staged through shared memory 32 columns at a time.
template <int PITCH, bool ASYNC>
__device__ void staged(float* c, const half* a, const half* b, int n, int depth) {
  __shared__ __align__(128) half as[1 + ASYNC][128][PITCH], bs[1 + ASYNC][128][PITCH];
  int warp = threadIdx.x / 32, y = warp / 4 * 64, x = warp % 4 * 32, row = blockIdx.y * 128,
      col = blockIdx.x * 128;
  auto fetch = [&](int side, int k0) {
#pragma unroll
    for (int part = 0; part < 2; part++) {
      int r = part * 64 + threadIdx.x / 4, k = threadIdx.x % 4 * 8;
      const half *fromA = a + (row + r) * depth + k0 + k, *fromB = b + (col + r) * depth + k0 + k;
      if (ASYNC) {
        __pipeline_memcpy_async(&as[side][r][k], fromA, 16);
        __pipeline_memcpy_async(&bs[side][r][k], fromB, 16);
      } else {
        *(uint4*)&as[side][r][k] = *(const uint4*)fromA;
        *(uint4*)&bs[side][r][k] = *(const uint4*)fromB;
      }
    }
    if (ASYNC) __pipeline_commit();
  };
  FragC sum[4][2];
#pragma unroll
  for (int i = 0; i < 8; i++) fill_fragment(sum[i / 2][i % 2], 0.f);
  if (ASYNC) fetch(0, 0);
  for (int k0 = 0; k0 < depth; k0 += 32) {
    int side = ASYNC ? k0 / 32 % 2 : 0;
    if (ASYNC)
      __pipeline_wait_prior(0);
    else
      fetch(0, k0);
    __syncthreads();
    if (ASYNC && k0 + 32 < depth) fetch(side ^ 1, k0 + 32);
#pragma unroll
    for (int k = 0; k < 32; k += 16) {
      FragB fb[2];
      load_matrix_sync(fb[0], &bs[side][x][k], PITCH);
      load_matrix_sync(fb[1], &bs[side][x + 16][k], PITCH);
#pragma unroll
      for (int i = 0; i < 4; i++) {
        FragA fa;
        load_matrix_sync(fa, &as[side][y + 16 * i][k], PITCH);
        mma_sync(sum[i][0], fa, fb[0], sum[i][0]);
        mma_sync(sum[i][1], fa, fb[1], sum[i][1]);
      }
    }
    if (!ASYNC) __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; i++)
    store_matrix_sync(c + (row + y + i / 2 * 16) * n + col + x + i % 2 * 16, sum[i / 2][i % 2], n,
                      mem_row_major);
}

KERNEL hgemm_shared(float* c, const half* a, const half* b, int n, int depth) {
  staged<32, false>(c, a, b, n, depth);
}
KERNEL hgemm_padded(float* c, const half* a, const half* b, int n, int depth) {
  staged<40, false>(c, a, b, n, depth);
}
KERNEL hgemm_async(float* c, const half* a, const half* b, int n, int depth) {
  staged<40, true>(c, a, b, n, depth);
}

int main() {
  const int n = 2048, depth = 512;
  auto value = [] { return __float2half(uniform(-1, 1)); };
  half *a = generate<half>(n * depth, value), *b = generate<half>(n * depth, value);
  float* c = output<float>(n * n);
  dim3 tiles(n / 128, n / 128);
  hgemm_global<<<dim3(n / 32, n / 32), 128>>>(c, a, b, n, depth);
  report("hgemm_global", c, n * n);
  hgemm_shared<<<tiles, 256>>>(c, a, b, n, depth);
  report("hgemm_shared", c, n * n);
  hgemm_padded<<<tiles, 256>>>(c, a, b, n, depth);
  report("hgemm_padded", c, n * n);
  hgemm_async<<<tiles, 256>>>(c, a, b, n, depth);
  report("hgemm_async", c, n * n);
}
