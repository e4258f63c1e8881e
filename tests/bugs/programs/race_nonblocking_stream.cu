// The default stream's cudaMemset is not ordered with a stream that does not block.
// finds: race
#include "buffer.h"

__global__ void count(int* total) {
  atomicAdd(total, 1);  // <- here
}

int main() {
  const Buffer<int> total(1);
  cudaStream_t stream;
#ifdef BUG
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
#else
  cudaStreamCreate(&stream);
#endif
  cudaMemset(total, 0, sizeof(int));   // <- here
  count<<<2, 32, 0, stream>>>(total);  // <- here
  cudaStreamSynchronize(stream);
  cudaStreamDestroy(stream);
  return conclude(total.at(0) == 64);
}
