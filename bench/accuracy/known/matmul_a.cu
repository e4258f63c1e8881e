// fp32 matrix product, row-major: (1024 x 224) times (224 x 1024).
#include "../case.h"

KERNEL sgemm_naive(float* c, const float* a, const float* b, int n, int depth) {
  int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[row * depth + k] * b[k * n + col];
  c[row * n + col] = sum;
}

KERNEL sgemm_tiled(float* c, const float* a, const float* b, int n, int depth) {
  __shared__ float as[32][32], bs[32][32];
  int x = threadIdx.x, y = threadIdx.y, col = blockIdx.x * 32 + x, row = blockIdx.y * 32 + y;
  float sum = 0;
  for (int k0 = 0; k0 < depth; k0 += 32) {
    as[y][x] = a[row * depth + k0 + x];
    bs[y][x] = b[(k0 + y) * n + col];
    __syncthreads();
    for (int k = 0; k < 32; k++) sum += as[y][k] * bs[k][x];
    __syncthreads();
  }
  c[row * n + col] = sum;
}

// 256 threads, each with an R x R tile of the result in registers.
template <int R>
__device__ void registerTiled(float* c, const float* a, const float* b, int n, int depth) {
  constexpr int TILE = 16 * R, STEP = 16;
  __shared__ __align__(16) float as[STEP][TILE + 4], bs[STEP][TILE];
  int t = threadIdx.x, x = t % 16 * R, y = t / 16 * R, row = blockIdx.y * TILE, col = blockIdx.x * TILE;
  float sum[R][R] = {};
  for (int k0 = 0; k0 < depth; k0 += STEP) {
#pragma unroll
    for (int part = 0; part < R / 4; part++) {
      int i = part * 256 + t, ar = i / 4, ak = i % 4 * 4, bk = i / (TILE / 4), bc = i % (TILE / 4) * 4;
      float4 v = *(const float4*)&a[(row + ar) * depth + k0 + ak];
      as[ak][ar] = v.x, as[ak + 1][ar] = v.y, as[ak + 2][ar] = v.z, as[ak + 3][ar] = v.w;
      *(float4*)&bs[bk][bc] = *(const float4*)&b[(k0 + bk) * n + col + bc];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < STEP; k++)
#pragma unroll
      for (int i = 0; i < R; i++)
#pragma unroll
        for (int j = 0; j < R; j++) sum[i][j] += as[k][y + i] * bs[k][x + j];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < R; i++)
#pragma unroll
    for (int j = 0; j < R; j += 4)
      *(float4*)&c[(row + y + i) * n + col + x + j] =
          make_float4(sum[i][j], sum[i][j + 1], sum[i][j + 2], sum[i][j + 3]);
}

KERNEL sgemm_reg4x4(float* c, const float* a, const float* b, int n, int depth) {
  registerTiled<4>(c, a, b, n, depth);
}
// The most reuse, but only 64 blocks at this size.
KERNEL sgemm_reg8x8(float* c, const float* a, const float* b, int n, int depth) {
  registerTiled<8>(c, a, b, n, depth);
}

int main() {
  const int n = 1024, depth = 224;
  float *a = floats(n * depth), *b = floats(depth * n), *c = output<float>(n * n);
  sgemm_naive<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(c, a, b, n, depth);
  report("sgemm_naive", c, n * n);
  sgemm_tiled<<<dim3(n / 32, n / 32), dim3(32, 32)>>>(c, a, b, n, depth);
  report("sgemm_tiled", c, n * n);
  sgemm_reg4x4<<<dim3(n / 64, n / 64), 256>>>(c, a, b, n, depth);
  report("sgemm_reg4x4", c, n * n);
  sgemm_reg8x8<<<dim3(n / 128, n / 128), 256>>>(c, a, b, n, depth);
  report("sgemm_reg8x8", c, n * n);
}
