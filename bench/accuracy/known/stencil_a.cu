// Convolution: a 7 x 7 filter over a 2048 x 1536 image that already has its border.
#include "../case.h"

constexpr int TAPS = 7, WIDTH = 2048, HEIGHT = 1536, PITCH = WIDTH + TAPS - 1, STRIP = 8;
__constant__ float filter[TAPS * TAPS];

KERNEL conv_naive(float* out, const float* in, const float* weights) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int j = 0; j < TAPS; j++)
    for (int i = 0; i < TAPS; i++) sum += in[(y + j) * PITCH + x + i] * weights[j * TAPS + i];
  out[y * WIDTH + x] = sum;
}

KERNEL conv_shared(float* out, const float* in) {
  constexpr int W = 32 + TAPS - 1, H = 16 + TAPS - 1;
  __shared__ float tile[H][W];
  int x = threadIdx.x, y = threadIdx.y, x0 = blockIdx.x * 32, y0 = blockIdx.y * 16;
  for (int i = y * 32 + x; i < W * H; i += 512) tile[i / W][i % W] = in[(y0 + i / W) * PITCH + x0 + i % W];
  __syncthreads();
  float sum = 0;
  for (int j = 0; j < TAPS; j++)
    for (int i = 0; i < TAPS; i++) sum += tile[y + j][x + i] * filter[j * TAPS + i];
  out[(y0 + y) * WIDTH + x0 + x] = sum;
}

// A thread a vertical strip of outputs, so that each loaded value serves up to seven of them.
KERNEL conv_strip(float* out, const float* in) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * STRIP;
  float sum[STRIP] = {};
#pragma unroll
  for (int j = 0; j < STRIP + TAPS - 1; j++)
#pragma unroll
    for (int i = 0; i < TAPS; i++) {
      float v = in[(y + j) * PITCH + x + i];
#pragma unroll
      for (int s = 0; s < STRIP; s++)
        if (j - s >= 0 && j - s < TAPS) sum[s] += v * filter[(j - s) * TAPS + i];
    }
#pragma unroll
  for (int s = 0; s < STRIP; s++) out[(y + s) * WIDTH + x] = sum[s];
}

int main() {
  const int n = WIDTH * HEIGHT;
  std::vector<float> taps(TAPS * TAPS);
  for (float& w : taps) w = uniform(-1, 1);
  CHECK(cudaMemcpyToSymbol(filter, taps.data(), sizeof filter));
  float *in = floats(PITCH * (HEIGHT + TAPS - 1)), *weights = upload(taps), *out = output<float>(n);
  conv_naive<<<dim3(WIDTH / 16, HEIGHT / 16), dim3(16, 16)>>>(out, in, weights);
  report("conv_naive", out, n);
  conv_shared<<<dim3(WIDTH / 32, HEIGHT / 16), dim3(32, 16)>>>(out, in);
  report("conv_shared", out, n);
  conv_strip<<<dim3(WIDTH / 128, HEIGHT / STRIP), 128>>>(out, in);
  report("conv_strip", out, n);
}
