// Patterns of global memory access, repeated at full speed.
#pragma once

#include "measure.h"

namespace calibrate {

// Each lane's byte offset at each step, before it wraps around the footprint.
struct Strided {
  unsigned lane_bytes;
  __device__ unsigned first() const { return global_thread() * lane_bytes; }
  __device__ unsigned next(unsigned offset) const {
    return offset + (gridDim.x * blockDim.x + kWarp) * lane_bytes;
  }
  __device__ unsigned address(unsigned offset) const { return offset; }
};

// The first word of a random sector.
struct Scattered {
  __device__ unsigned first() const { return hash(global_thread()); }
  __device__ unsigned next(unsigned state) const { return state * 1664525U + 1013904223U; }
  __device__ unsigned address(unsigned state) const { return (state >> 7) * kSector; }
};

__device__ inline unsigned fold(unsigned value) { return value; }
__device__ inline unsigned fold(uint4 value) { return value.x ^ value.y ^ value.z ^ value.w; }

// These two go past L1.
template <class Word>
struct Load {
  __device__ unsigned operator()(char* address) const {
    return fold(__ldcg(reinterpret_cast<Word*>(address)));
  }
};

template <class Word>
struct Store {
  __device__ unsigned operator()(char* address) const {
    __stcg(reinterpret_cast<Word*>(address), Word{global_thread()});
    return 0;
  }
};

// Cycles for each warp-wide access, over the whole grid. The footprint is a power of two, up to 1 GiB.
template <class Pattern, class Access>
double cycles_per_request(const Grid& grid, size_t footprint, Pattern pattern, Access access,
                          int steps = 512) {
  const Owned<char> memory = allocate_noise(std::max(footprint, kKiB));
  char* const base = memory.get();
  const unsigned mask = footprint - 1;
  const double cycles = cycles_per_step(grid, steps, [=] __device__(int count) {
    unsigned sum = 0;
    unsigned state = pattern.first();
    repeat<8>(count, [&](int) {
      sum ^= access(base + (pattern.address(state) & mask));
      state = pattern.next(state);
    });
    return sum;
  });
  return cycles / (grid.blocks * grid.threads / kWarp);
}

// Small enough that each partition of L2 holds a copy.
inline size_t within_l2() {
  size_t bytes = 64 * kKiB;
  while (bytes * 8 <= static_cast<size_t>(attribute(cudaDevAttrL2CacheSize))) bytes *= 2;
  return bytes;
}

}  // namespace calibrate
