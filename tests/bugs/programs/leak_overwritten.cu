// A loop allocates managed memory again and again, and frees only the last.
// finds: leak
#include "buffer.h"

struct Lasting {
  void* data = nullptr;
  ~Lasting() { cudaFree(data); }
};

int main() {
  static Lasting lasting;  // freed after main returns, which is no leak
  cudaMalloc(&lasting.data, 64);
  int* frame = nullptr;
  for (int i = 1; i <= 20; ++i) {
#ifndef BUG
    cudaFree(frame);
#endif
    cudaMallocManaged(&frame, i * 100);  // <- here
    frame[0] = i;
  }
  const bool is_right = frame[0] == 20;
  cudaFree(frame);
  return conclude(is_right);
}
