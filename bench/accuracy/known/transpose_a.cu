// Transposes and bank conflicts: a 4096 x 3072 matrix.
#include "../case.h"

KERNEL transpose_naive(float* out, const float* in, int rows, int cols) {
  int c = blockIdx.x * 32 + threadIdx.x, r = blockIdx.y * 32 + threadIdx.y;
  for (int k = 0; k < 32; k += 8) out[c * rows + r + k] = in[(r + k) * cols + c];
}

template <int PITCH>
__device__ void throughTile(float* out, const float* in, int rows, int cols) {
  __shared__ float tile[32][PITCH];
  int x = threadIdx.x, y = threadIdx.y, c = blockIdx.x * 32, r = blockIdx.y * 32;
  for (int k = 0; k < 32; k += 8) tile[y + k][x] = in[(r + y + k) * cols + c + x];
  __syncthreads();
  for (int k = 0; k < 32; k += 8) out[(c + y + k) * rows + r + x] = tile[x][y + k];
}

KERNEL transpose_tiled(float* out, const float* in, int rows, int cols) {
  throughTile<32>(out, in, rows, cols);
}
KERNEL transpose_padded(float* out, const float* in, int rows, int cols) {
  throughTile<33>(out, in, rows, cols);
}

int main() {
  const int rows = 4096, cols = 3072, n = rows * cols;
  float *in = floats(n), *out = output<float>(n);
  dim3 grid(cols / 32, rows / 32), block(32, 8);
  transpose_naive<<<grid, block>>>(out, in, rows, cols);
  report("transpose_naive", out, n);
  transpose_tiled<<<grid, block>>>(out, in, rows, cols);
  report("transpose_tiled", out, n);
  transpose_padded<<<grid, block>>>(out, in, rows, cols);
  report("transpose_padded", out, n);
}
