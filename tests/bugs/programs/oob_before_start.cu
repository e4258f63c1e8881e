// A stencil on halves reads the element before the first, in a template.
// finds: out-of-bounds
#include <cuda_fp16.h>

#include "buffer.h"

template <class T>
__device__ T before(const T* values, int i) {
#ifdef BUG
  return values[i - 1];  // <- here
#else
  return values[max(i - 1, 0)];
#endif
}

template <class T>
__global__ void differences(const T* in, T* out) {
  out[threadIdx.x] = in[threadIdx.x] - before(in, threadIdx.x);  // <- here
}

int main() {
  const Buffer<__half> in(64), out(64);
  differences<__half><<<1, 64>>>(in, out);
  return conclude(__half2float(out.at(5)) == 0);
}
