// What the tour's examples share: arrays on the GPU, a stopwatch, and a size from the command line.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "check.h"

inline void expect(bool is_true, const std::string& otherwise) {
  if (is_true) return;
  std::fprintf(stderr, "%s\n", otherwise.c_str());
  std::exit(EXIT_FAILURE);
}

// The program's one argument: a multiple of `step`, up to `most`.
inline int size_argument(int argc, char** argv, int usual, int step, int most) {
  if (argc == 1) return usual;
  char* end = nullptr;
  const long size = std::strtol(argv[1], &end, 10);
  expect(argc == 2 && *end == '\0' && size >= step && size <= most && size % step == 0,
         "the one argument is a size: a multiple of " + std::to_string(step) + ", up to " +
             std::to_string(most));
  return static_cast<int>(size);
}

// Scrambles a number. It stands in for a random generator, and is the same on every machine.
__host__ __device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x45d9f3bu;
  x = (x ^ x >> 16) * 0x45d9f3bu;
  return x ^ x >> 16;
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t count) : count_(count) { CHECK(cudaMalloc(&data_, count * sizeof(T))); }
  explicit DeviceArray(const std::vector<T>& values) : DeviceArray(values.size()) {
    CHECK(cudaMemcpy(data_, values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  ~DeviceArray() { CHECK(cudaFree(data_)); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;

  operator T*() const { return data_; }

  // Waits for the kernels before it.
  std::vector<T> to_host() const {
    std::vector<T> values(count_);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(values.data(), data_, count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  size_t count_;
};

// The microseconds that the work takes, by the GPU's clock. Under `heddle profile` that is the predicted
// time.
template <class Work>
float time_once(Work work) {
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  CHECK(cudaEventRecord(start));
  work();
  CHECK(cudaGetLastError());
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  float milliseconds = 0;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  CHECK(cudaEventDestroy(start));
  CHECK(cudaEventDestroy(stop));
  return 1000 * milliseconds;
}

inline void print_time(const std::string& label, float microseconds) {
  std::printf("%-28s %10.1f us\n", label.c_str(), microseconds);
}

// Times the second of two runs, since the first also loads the kernel.
template <class Work>
void measure(const std::string& label, Work work) {
  time_once(work);
  print_time(label, time_once(work));
}
