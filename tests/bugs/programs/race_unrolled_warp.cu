// The last six steps of a sum, written out, trust the lanes to keep in step.
// finds: race
#include "buffer.h"

__global__ void sum(int* out) {
  __shared__ volatile int s[64];
  const int t = threadIdx.x;
  s[t] = 1;
  __syncthreads();
  if (t >= 32) return;
#ifdef BUG
  s[t] += s[t + 32];  // <- here
  s[t] += s[t + 16];  // <- here
  s[t] += s[t + 8];   // <- here
  s[t] += s[t + 4];   // <- here
  s[t] += s[t + 2];   // <- here
  s[t] += s[t + 1];   // <- here
#else
  for (int half = 32; half > 0; half /= 2) {
    if (t < half) s[t] += s[t + half];
    __syncwarp();
  }
#endif
  if (t == 0) *out = s[0];
}

int main() {
  const Buffer<int> out(1);
  sum<<<1, 64>>>(out);
  return conclude(out.at(0) == 64);
}
