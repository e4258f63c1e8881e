// A table that is passed by value is indexed past its end.
// finds: out-of-bounds
#include "buffer.h"

struct Filter {
  float taps[5];
};

__global__ void apply(float* out, int count, Filter filter) {
  float sum = 0;
  for (int i = 0; i < count; ++i) sum += filter.taps[i];  // <- here
  out[threadIdx.x] = sum;
}

int main() {
  const Buffer<float> out(32);
#ifdef BUG
  apply<<<1, 32>>>(out, 7, {1, 1, 1, 1, 1});
#else
  apply<<<1, 32>>>(out, 5, {1, 1, 1, 1, 1});
#endif
  return conclude(out.at(0) == 5);
}
