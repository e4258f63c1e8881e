// Pinned memory goes to cudaFree. In the correct twin it goes to cudaFreeHost.
// finds: invalid-free
#include "buffer.h"

void release(void* pinned) {
#ifdef BUG
  cudaFree(pinned);  // <- here
#else
  cudaFreeHost(pinned);
#endif
}

int main() {
  void* pinned;
  cudaMallocHost(&pinned, 256);
  release(pinned);  // <- here
  return conclude(true);
}
