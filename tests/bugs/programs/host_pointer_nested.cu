// A structure is copied to the device, but what it points to is not.
// finds: host-pointer
#include "buffer.h"

struct Row {
  const short* values;
  int count;
};

__device__ __noinline__ int last_of(const Row& row) {
  return row.values[row.count - 1];  // <- here
}

__global__ void read_last(const Row* row, int* out) { *out = last_of(*row); }

int main() {
  const short on_stack[3] = {1, 2, 3};
  const Buffer<short> values(3);
  const Buffer<Row> device_row(1);
  const Buffer<int> out(1);
  cudaMemcpy(values, on_stack, sizeof on_stack, cudaMemcpyHostToDevice);
#ifdef BUG
  const Row row{on_stack, 3};
#else
  const Row row{values, 3};
#endif
  cudaMemcpy(device_row, &row, sizeof row, cudaMemcpyHostToDevice);
  read_last<<<1, 1>>>(device_row, out);
  return conclude(out.at(0) == 3);
}
