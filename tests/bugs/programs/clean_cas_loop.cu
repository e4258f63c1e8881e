// No mistake: the usual atomic maximum of floats, which starts with a plain read.
// finds: none
#include "buffer.h"

__global__ void maximum(int* best) {
  const float value = blockIdx.x * blockDim.x + threadIdx.x;
  int seen = *best, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(best, assumed, __float_as_int(fmaxf(value, __int_as_float(assumed))));
  } while (seen != assumed);
}

int main() {
  const Buffer<float> best(1);
  maximum<<<2, 64>>>(reinterpret_cast<int*>(static_cast<float*>(best)));
  return conclude(best.at(0) == 127);
}
