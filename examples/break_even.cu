// A GPU charges a fixed price for each launch and copy, so small jobs are faster on the CPU. This times one
// job on both, copies included, at growing sizes. Usage: break_even [MOST ITEMS]
#include <chrono>

#include "tour.h"

__host__ __device__ unsigned digest(unsigned x) {
  for (int round = 0; round < 8; ++round) x = scramble(x + round);
  return x;
}

__global__ void digest_all(unsigned* values, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) values[i] = digest(values[i]);
}

int main(int argc, char** argv) {
  const int most = size_argument(argc, argv, 1 << 20, 64, 1 << 26);
  const DeviceArray<unsigned> buffer(most);
  for (int count = 64; count <= most; count *= 4) {
    std::vector<unsigned> in(count), from_cpu(count), from_gpu(count);
    for (int i = 0; i < count; ++i) in[i] = i;

    const auto start = std::chrono::steady_clock::now();
    std::transform(in.begin(), in.end(), from_cpu.begin(), digest);
    const std::chrono::duration<float, std::micro> taken = std::chrono::steady_clock::now() - start;
    print_time("CPU: " + std::to_string(count), taken.count());

    measure("GPU: " + std::to_string(count), [&] {
      CHECK(cudaMemcpy(buffer, in.data(), count * sizeof(unsigned), cudaMemcpyHostToDevice));
      digest_all<<<(count + 255) / 256, 256>>>(buffer, count);
      CHECK(cudaMemcpy(from_gpu.data(), buffer, count * sizeof(unsigned), cudaMemcpyDeviceToHost));
    });
    expect(from_gpu == from_cpu, "the GPU and the CPU disagree");
  }
  std::printf("the GPU and the CPU agree at every size\n");
}
