// Writes some megabytes of device memory and reads them twice, in a pattern that decides how much shadow
// memory the checker needs: `shadow contiguous|scattered|fenced MEGABYTES`.
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr unsigned kThreads = 256;
constexpr size_t kPrime = 1000003;

__device__ unsigned finished;

__global__ void touch(unsigned* words, size_t count, size_t step, bool writes, bool is_fenced) {
  const size_t index = (size_t{blockIdx.x} * kThreads + threadIdx.x) * step % count;
  if (writes) {
    words[index] = 1;
  } else if (words[index] + words[(index + step) % count] != 2) {
    __trap();
  }
  if (!is_fenced) return;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&finished, 1);
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string pattern = argv[1];
  const size_t count = std::strtoul(argv[2], nullptr, 10) << 18;
  unsigned* words = nullptr;
  if (cudaMalloc(&words, count * sizeof *words) != cudaSuccess) return 1;
  for (const bool writes : {true, false})
    touch<<<count / kThreads, kThreads>>>(words, count, pattern == "scattered" ? kPrime : 1, writes,
                                          pattern == "fenced");
  return cudaDeviceSynchronize() == cudaSuccess && cudaFree(words) == cudaSuccess ? 0 : 1;
}
