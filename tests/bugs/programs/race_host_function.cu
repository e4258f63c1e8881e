// A host function in one stream reads what a copy in another is bringing.
// finds: race
#include "buffer.h"

int seen = -1;

void CUDART_CB consume(void* pinned) {
  seen = *static_cast<int*>(pinned);  // <- here
}

int main() {
  const Buffer<int> device(1);
  int* pinned;
  cudaMallocHost(&pinned, sizeof(int));
  *pinned = 5;
  cudaStream_t first, second;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaMemcpyAsync(pinned, device, sizeof(int), cudaMemcpyDeviceToHost, first);  // <- here
#ifdef BUG
  cudaLaunchHostFunc(second, consume, pinned);
#else
  cudaLaunchHostFunc(first, consume, pinned);
#endif
  cudaDeviceSynchronize();
  cudaFreeHost(pinned);
  return conclude(seen == 0);
}
