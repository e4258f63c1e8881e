// One GPU reads what another writes, with no event between them.
// finds: race
// heddle: --gpus 2
#include "buffer.h"

__global__ void produce(int* value) {
  *value = 6;  // <- here
}

__global__ void consume(const int* value, int* out) {
  *out = 7 * *value;  // <- here
}

int main() {
  const Buffer<int> value(1);
  cudaEvent_t produced;
  cudaEventCreate(&produced);
  produce<<<1, 1>>>(value);
  cudaEventRecord(produced);
  cudaSetDevice(1);
  cudaDeviceEnablePeerAccess(0, 0);
  const Buffer<int> out(1);
#ifndef BUG
  cudaStreamWaitEvent(0, produced);
#endif
  consume<<<1, 1>>>(value, out);
  const bool is_right = out.at(0) == 42;
  cudaEventDestroy(produced);
  return conclude(is_right);
}
