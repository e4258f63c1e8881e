// Device memory that starts as zeros and frees itself, and the last word of every program.
#pragma once

#include <cstdio>

template <class T>
class Buffer {
 public:
  explicit Buffer(size_t count, bool is_zeroed = true) {
    cudaMalloc(&data_, count * sizeof(T));
    if (is_zeroed) cudaMemset(data_, 0, count * sizeof(T));
    cudaDeviceSynchronize();
  }
  ~Buffer() { cudaFree(data_); }
  Buffer(const Buffer&) = delete;

  operator T*() const { return data_; }

  T at(size_t index) const {
    T value{};
    cudaMemcpy(&value, data_ + index, sizeof value, cudaMemcpyDeviceToHost);
    return value;
  }

 private:
  T* data_ = nullptr;
};

inline int conclude(bool is_right) {
  std::puts(is_right ? "ok" : "WRONG");
  return is_right ? 0 : 1;
}
