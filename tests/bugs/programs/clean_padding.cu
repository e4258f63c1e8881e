// No mistake: padded structures are copied whole, in vectors, and only their fields are used.
// finds: none
#include "buffer.h"

struct alignas(8) Entry {
  char tag;
  int value;
};

__global__ void fill(Entry* entries) {
  entries[threadIdx.x].tag = 'a' + threadIdx.x % 2;
  entries[threadIdx.x].value = threadIdx.x;
}

__global__ void reverse(const Entry* in, Entry* out) {
  __shared__ Entry staged[32];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  Entry entry = staged[31 - threadIdx.x];
  if (entry.tag == 'b') entry.value += 100;
  out[threadIdx.x] = entry;
}

int main() {
  const Buffer<Entry> in(32, false), out(32, false);
  fill<<<1, 32>>>(in);
  reverse<<<1, 32>>>(in, out);
  return conclude(out.at(0).value == 131);
}
