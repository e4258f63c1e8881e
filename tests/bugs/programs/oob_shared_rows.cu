// A tile that is wider than it is tall has its indices swapped.
// finds: out-of-bounds
#include "buffer.h"

__global__ void turn(int* out) {
  __shared__ int wide[8][16];
  __shared__ int bias[256];
  const int t = threadIdx.y * 16 + threadIdx.x;
  bias[t] = bias[t + 128] = 1;
  wide[threadIdx.y][threadIdx.x] = t;
  __syncthreads();
#ifdef BUG
  out[t] = wide[threadIdx.x][threadIdx.y] + bias[255 - t];  // <- here
#else
  out[t] = wide[t % 8][t / 8] + bias[255 - t];
#endif
}

int main() {
  const Buffer<int> out(128);
  turn<<<1, dim3(16, 8)>>>(out);
  return conclude(out.at(1) == 17);
}
