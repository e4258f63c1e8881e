// Divergence: escape times of a jittered 640 x 512 view of the Mandelbrot set, with three mappings of
// pixels to lanes; and medians by insertion sort in a local array.
#include "../case.h"

constexpr int WIDTH = 640, HEIGHT = 512, WINDOW = 25;

__device__ int escape(float2 c, int limit) {
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < limit && fmaf(x, x, y * y) < 4; steps++) {
    float next = fmaf(x, x, fmaf(-y, y, c.x));
    y = fmaf(2 * x, y, c.y);
    x = next;
  }
  return steps;
}

KERNEL mandel_shuffled(int* out, const float2* points, const int* order, int limit) {
  int p = order[blockIdx.x * blockDim.x + threadIdx.x];
  out[p] = escape(points[p], limit);
}

KERNEL mandel_rows(int* out, const float2* points, int limit) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  out[p] = escape(points[p], limit);
}

KERNEL mandel_tiles(int* out, const float2* points, int limit) {
  int p = (blockIdx.y * 8 + threadIdx.y) * WIDTH + blockIdx.x * 8 + threadIdx.x;
  out[p] = escape(points[p], limit);
}

KERNEL median_local(float* out, const float* signal) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sorted[WINDOW];
#pragma unroll 1
  for (int k = 0; k < WINDOW; k++) {
    float v = signal[i + k];
    int j = k;
    for (; j > 0 && sorted[j - 1] > v; j--) sorted[j] = sorted[j - 1];
    sorted[j] = v;
  }
  out[i] = sorted[WINDOW / 2];
}

int main() {
  const int n = WIDTH * HEIGHT, limit = 256, samples = 131072;
  std::vector<float2> view(n);
  std::vector<int> shuffled(n);
  for (int p = 0; p < n; p++) {
    view[p] = {-2 + 2.75f * (p % WIDTH + uniform(0, 1)) / WIDTH,
               -1.1f + 2.2f * (p / WIDTH + uniform(0, 1)) / HEIGHT};
    shuffled[p] = p;
    std::swap(shuffled[p], shuffled[below(p + 1)]);
  }
  float2* points = upload(view);
  int *order = upload(shuffled), *out = output<int>(n);
  mandel_shuffled<<<n / 256, 256>>>(out, points, order, limit);
  report("mandel_shuffled", out, n);
  mandel_rows<<<n / 256, 256>>>(out, points, limit);
  report("mandel_rows", out, n);
  mandel_tiles<<<dim3(WIDTH / 8, HEIGHT / 8), dim3(8, 8)>>>(out, points, limit);
  report("mandel_tiles", out, n);

  float *signal = floats(samples + WINDOW), *medians = output<float>(samples);
  median_local<<<samples / 128, 128>>>(medians, signal);
  report("median_local", medians, samples);
}
