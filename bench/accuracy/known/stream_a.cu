// Streaming bandwidth: the triad a = b + s * c over 16M floats, and the launch floor.
#include "../case.h"

KERNEL empty_launch() {}

// One block an SM and one element in flight a thread: too few loads to fill the memory system.
KERNEL triad_thin(float* a, const float* b, const float* c, float s, int n) {
#pragma unroll 1
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    a[i] = b[i] + s * c[i];
}

KERNEL triad_scalar(float* a, const float* b, const float* c, float s, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) a[i] = b[i] + s * c[i];
}

KERNEL triad_vec4(float4* a, const float4* b, const float4* c, float s, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float4 x = b[i], y = c[i];
  a[i] = make_float4(x.x + s * y.x, x.y + s * y.y, x.z + s * y.z, x.w + s * y.w);
}

int main() {
  const int n = 16 << 20;
  float *b = floats(n), *c = floats(n), *a = output<float>(n);
  empty_launch<<<1, 32>>>();
  report("empty_launch", a, 1);
  triad_thin<<<132, 512>>>(a, b, c, 1.5f, n);
  report("triad_thin", a, n);
  triad_scalar<<<n / 256, 256>>>(a, b, c, 1.5f, n);
  report("triad_scalar", a, n);
  triad_vec4<<<n / 4 / 256, 256>>>((float4*)a, (float4*)b, (float4*)c, 1.5f, n / 4);
  report("triad_vec4", a, n);
}
