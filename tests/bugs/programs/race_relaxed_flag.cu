// A message's flag is a relaxed cuda::atomic, which orders nothing.
// finds: race
#include <cuda/atomic>

#include "buffer.h"

__global__ void pass(int* message, int* flag, int* out) {
  const cuda::atomic_ref<int, cuda::thread_scope_device> is_sent(*flag);
  if (blockIdx.x == 0) {
    *message = 42;  // <- here
#ifdef BUG
    is_sent.store(1, cuda::memory_order_relaxed);
#else
    is_sent.store(1, cuda::memory_order_release);
#endif
  } else {
    while (is_sent.load(cuda::memory_order_acquire) == 0) {
    }
    *out = *message;  // <- here
  }
}

int main() {
  const Buffer<int> message(1), flag(1), out(1);
  pass<<<2, 1>>>(message, flag, out);
  return conclude(out.at(0) == 42);
}
