// Managed memory has one address on the host and the GPU, and its pages move to whichever touches them. A
// kernel that faults them over, a few at a time, is far slower than one prefetch. With -DBUG, the host
// reads a result without waiting for the kernel. Usage: unified_memory [MIB]
#include <numeric>

#include "tour.h"

__global__ void triple(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 3; }

int main(int argc, char** argv) {
  const int count = size_argument(argc, argv, 32, 1, 1024) * (1 << 20) / sizeof(int);
  for (const bool prefetches : {false, true}) {
    int* values;
    CHECK(cudaMallocManaged(&values, count * sizeof(int)));
    float microseconds = 0;
    for (int round = 0; round < 2; ++round) {  // the first also loads the kernel
      std::iota(values, values + count, 0);    // which brings the pages to the host
      microseconds = time_once([&] {
        if (prefetches)
          CHECK(cudaMemPrefetchAsync(values, count * sizeof(int), {cudaMemLocationTypeDevice, 0}, 0));
        triple<<<count / 256, 256>>>(values);
#ifdef BUG
        std::printf("the last value is %d\n", values[count - 1]);
#endif
      });
    }
    print_time(prefetches ? "prefetched" : "on demand", microseconds);
    int wrong = 0;
    for (int i = 0; i < count; ++i) wrong += values[i] != 3 * i;
    expect(wrong == 0, "a result is wrong");
    CHECK(cudaFree(values));
  }
  std::printf("%d values were tripled, both ways\n", count);
}
