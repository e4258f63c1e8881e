// A kernel on one stream consumes what a kernel on another produces, with no event between them.
// finds: race
#include <cstdio>

__global__ void fill(float* v, float value) {
  v[blockIdx.x * blockDim.x + threadIdx.x] = value;  // <- here
}

__global__ void multiply(float* x, const float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] *= y[i];  // <- here
}

int main() {
  const int n = 512;
  float *x, *y, last = 0;
  cudaStream_t first, second;
  cudaEvent_t ready;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEventCreateWithFlags(&ready, cudaEventDisableTiming);
  cudaMalloc(&x, 2 * n * sizeof(float));
  y = x + n;  // the two streams share one allocation
  cudaMemset(x, 0, 2 * n * sizeof(float));
  fill<<<n / 128, 128, 0, first>>>(x, 3.0f);
  fill<<<n / 128, 128, 0, second>>>(y, 4.0f);  // <- here
#ifndef BUG
  cudaEventRecord(ready, second);
  cudaStreamWaitEvent(first, ready);
#endif
  multiply<<<n / 128, 128, 0, first>>>(x, y);                         // <- here
  cudaMemcpy(&last, x + n - 1, sizeof last, cudaMemcpyDeviceToHost);  // the default stream waits for both
  cudaFree(x);
  cudaEventDestroy(ready);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
  bool ok = last == 12.0f;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
