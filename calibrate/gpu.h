// The CUDA runtime, with exceptions and ownership.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

// For any of CUDA's libraries, in all of which 0 is success.
#define CHECK(call) ::calibrate::check(call, #call)

namespace calibrate {

// 90 for sm_90. The program is built for the card that it measures.
#define ARCHITECTURE (__CUDA_ARCH_LIST__ / 10)

constexpr size_t kKiB = 1 << 10, kMiB = 1 << 20;
constexpr int kWarp = 32, kSchedulers = 4, kLine = 128, kSector = 32;

inline void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw std::runtime_error(std::string(call) + ": " + cudaGetErrorString(status));
}

inline void check(int status, const char* call) {
  if (status != 0) throw std::runtime_error(std::string(call) + " failed with " + std::to_string(status));
}

inline int attribute(cudaDeviceAttr which) {
  int value = 0;
  CHECK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

inline int sm_count() { return attribute(cudaDevAttrMultiProcessorCount); }

inline double peak_dram_gbps() {
  return 2e-6 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
}

template <class T>
using Owned = std::unique_ptr<T, cudaError_t (*)(void*)>;

// Zeroed device memory.
template <class T>
Owned<T> allocate(size_t count) {
  T* memory = nullptr;
  CHECK(cudaMalloc(&memory, count * sizeof(T)));
  CHECK(cudaMemset(memory, 0, count * sizeof(T)));
  CHECK(cudaDeviceSynchronize());
  return {memory, cudaFree};
}

inline Owned<char> allocate_pinned(size_t bytes) {
  char* memory = nullptr;
  CHECK(cudaMallocHost(&memory, bytes));
  return {memory, cudaFreeHost};
}

template <class T>
std::vector<T> download(const Owned<T>& memory, size_t count) {
  CHECK(cudaGetLastError());
  std::vector<T> values(count);
  CHECK(cudaMemcpy(values.data(), memory.get(), count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}

class Stream {
 public:
  Stream() { CHECK(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  ~Stream() { cudaStreamDestroy(stream_); }
  Stream(const Stream&) = delete;
  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

class Event {
 public:
  explicit Event(unsigned flags = cudaEventDefault) { CHECK(cudaEventCreateWithFlags(&event_, flags)); }
  ~Event() { cudaEventDestroy(event_); }
  Event(const Event&) = delete;
  operator cudaEvent_t() const { return event_; }

 private:
  cudaEvent_t event_ = nullptr;
};

}  // namespace calibrate
