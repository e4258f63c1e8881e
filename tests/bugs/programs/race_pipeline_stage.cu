// Two copies are in flight, and the wait covers only the older.
// finds: race
#include <cuda/pipeline>

#include "buffer.h"

__global__ void add_two(const int* in, int* out) {
  __shared__ int stages[2][32];
  auto pipe = cuda::make_pipeline();
  for (int stage = 0; stage < 2; ++stage) {
    pipe.producer_acquire();
    cuda::memcpy_async(&stages[stage][threadIdx.x], in + stage * 32 + threadIdx.x, sizeof(int),
                       pipe);  // <- here
    pipe.producer_commit();
  }
  cuda::pipeline_consumer_wait_prior<1>(pipe);
  const int first = stages[0][threadIdx.x];
#ifndef BUG
  cuda::pipeline_consumer_wait_prior<0>(pipe);
#endif
  out[threadIdx.x] = first + stages[1][threadIdx.x] + 1;  // <- here
}

int main() {
  const Buffer<int> in(64), out(32);
  add_two<<<1, 32>>>(in, out);
  return conclude(out.at(4) == 1);
}
