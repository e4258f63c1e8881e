// An allocation fails. The correct twin looks at the status, and polls a busy stream.
// finds: api-error
#include "buffer.h"

__global__ void set(int* out) { *out = 1; }

int main() {
  const Buffer<int> out(1);
  void* huge = nullptr;
#ifdef BUG
  cudaMalloc(&huge, size_t{1} << 46);  // <- here
#else
  if (cudaMalloc(&huge, size_t{1} << 46) != cudaErrorMemoryAllocation) return conclude(false);
  cudaGetLastError();
#endif
  set<<<1, 1>>>(out);
  while (cudaStreamQuery(0) == cudaErrorNotReady) {
  }
  return conclude(out.at(0) == 1);
}
