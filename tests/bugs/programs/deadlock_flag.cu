// A block waits for a flag that only a later kernel in its own stream would set.
// finds: deadlock
#include "buffer.h"

__global__ void await(volatile int* flag, int* out) {
  while (*flag == 0) {  // <- here
  }
  *out = 1;
}

__global__ void announce(int* flag) { *flag = 1; }

int main() {
  const Buffer<int> flag(1), out(1);
#ifndef BUG
  announce<<<1, 1>>>(flag);
#endif
  await<<<1, 1>>>(flag, out);  // <- here
#ifdef BUG
  announce<<<1, 1>>>(flag);
#endif
  return conclude(out.at(0) == 1);
}
