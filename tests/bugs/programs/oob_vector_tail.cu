// The last load of four bytes has only three of them inside the buffer.
// finds: out-of-bounds
#include "buffer.h"

__global__ void count_zeros(const unsigned char* text, int length, int* zeros) {
  const int i = threadIdx.x * 4;
#ifdef BUG
  if (i < length) {
#else
  if (i + 4 <= length) {
#endif
    const uchar4 four = *reinterpret_cast<const uchar4*>(text + i);  // <- here
    atomicAdd(zeros, !four.x + !four.y + !four.z + (i + 3 < length && !four.w));
  } else {
    for (int k = i; k < length; ++k) atomicAdd(zeros, !text[k]);
  }
}

int main() {
  const Buffer<unsigned char> text(103);
  const Buffer<int> zeros(1);
  count_zeros<<<1, 32>>>(text, 103, zeros);
  return conclude(zeros.at(0) == 103);
}
