// A consumer waits, with a growing pause, for one item more than is produced.
// finds: deadlock
#include "buffer.h"

__global__ void queue(unsigned* produced, int* out) {
  if (threadIdx.x >= 32) return void(atomicAdd(produced, 1));
  unsigned pause = 8;
#ifdef BUG
  while (atomicAdd(produced, 0) <= 32) {  // <- here
#else
  while (atomicAdd(produced, 0) < 32) {
#endif
    __nanosleep(pause);           // <- here
    if (pause < 256) pause *= 2;  // <- here
  }
  out[threadIdx.x] = 1;
}

int main() {
  const Buffer<unsigned> produced(1);
  const Buffer<int> out(32);
  queue<<<1, 64>>>(produced, out);
  return conclude(out.at(1) == 1);
}
