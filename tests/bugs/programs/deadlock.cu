// An early return leaves a spin lock held, and every later thread waits for ever. It hangs a real GPU.
// finds: deadlock
#include <cstdio>

struct Set {
  int lock, size, keys[16];
};

__device__ void acquire(int* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {  // <- here
  }
  __threadfence();
}

__device__ void release(int* lock) {
  __threadfence();
  atomicExch(lock, 0);
}

__global__ void insert(Set* set) {
  if (threadIdx.x % 16) return;  // two lanes of each warp compete for the lock
  const int key = (blockIdx.x + threadIdx.x) % 5;
  acquire(&set->lock);  // <- here
  for (int k = 0; k < set->size; ++k) {
    if (set->keys[k] != key) continue;
#ifndef BUG
    release(&set->lock);
#endif
    return;
  }
  set->keys[set->size++] = key;
  release(&set->lock);
}

int main() {
  Set* set;
  int size = 0;
  cudaMalloc(&set, sizeof(Set));
  cudaMemset(set, 0, sizeof(Set));
  insert<<<4, 64>>>(set);
  cudaMemcpy(&size, &set->size, sizeof size, cudaMemcpyDeviceToHost);
  cudaFree(set);
  bool ok = size == 5;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
