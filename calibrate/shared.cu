// Shared memory: loads, bank conflicts, ldmatrix, atomics, and the memory of a cluster's other blocks.
#include <cooperative_groups.h>

#include "measure.h"

namespace calibrate {
namespace {

constexpr int kWords = 2048;

// Makes each word hold its own address, so that a load's result is the next load's address. Returns the
// address of the word at `stride` times the lane.
__device__ unsigned link_words(unsigned stride) {
  extern __shared__ unsigned words[];
  const unsigned base = __cvta_generic_to_shared(words);
  for (unsigned i = threadIdx.x; i < kWords; i += blockDim.x) words[i] = base + 4 * i;
  __syncthreads();
  return base + threadIdx.x % kWarp * stride * 4;
}

struct Load {
  __device__ unsigned operator()(unsigned address) const {
    asm volatile("ld.volatile.shared.u32 %0, [%0];" : "+r"(address));
    return address;
  }
};

// Each lane is sent the address of a row of its own, or of one that other lanes read too.
struct LoadMatrices {
  __device__ unsigned operator()(unsigned address) const {
    asm volatile("{ .reg .b32 r<3>; ldmatrix.sync.aligned.m8n8.x4.shared.b16 {r0, r1, r2, %0}, [%0]; }"
                 : "+r"(address));
    return address & ~15U;
  }
};

struct Add {
  __device__ unsigned operator()(unsigned address) const {
    asm volatile("atom.shared.add.u32 %0, [%0], %1;" : "+r"(address) : "r"(unknown_zero() * threadIdx.x));
    return address;
  }
};

template <class Access>
double latency(unsigned stride) {
  return cycles_per_step({1, kWarp, 4 * kWords}, 512, [=] __device__(int steps) {
    unsigned address = link_words(stride);
    repeat<128>(steps, [&](int) { address = Access()(address); });
    return address;
  });
}

template <class Access>
double interval(unsigned stride) {
  const double cycles = cycles_per_step({1, kMaxThreads, 4 * kWords}, 256, [=] __device__(int steps) {
    const unsigned address = link_words(stride);
    unsigned sum = 0;
    repeat<32>(steps, [&](int) { sum ^= Access()(address); });
    return sum;
  });
  return cycles / (kMaxThreads / kWarp);
}

#if ARCHITECTURE >= 90
double remote_latency() {
  return cycles_per_step({2, 1, most_shared_bytes(), 2}, 256, [] __device__(int steps) {
    extern __shared__ unsigned words[];
    const auto cluster = cooperative_groups::this_cluster();
    unsigned address = __cvta_generic_to_shared(words);
    asm("mapa.shared::cluster.u32 %0, %0, 1;" : "+r"(address));
    words[0] = address;
    cluster.sync();
    if (cluster.block_rank() == 0) {
      repeat<32>(steps, [&](int) {
        asm volatile("ld.volatile.shared::cluster.u32 %0, [%0];" : "+r"(address));
      });
    }
    cluster.sync();
    return address;
  });
}
#endif

const Topic topic("shared", [](Sheet& sheet) {
  sheet.measured("shared.latency", latency<Load>(1));
  sheet.measured("shared.interval", interval<Load>(1));
  sheet.measured("shared.wavefront_interval", interval<Load>(kWarp) / kWarp);
  sheet.measured("shared.matrix_latency", latency<LoadMatrices>(4));
  sheet.measured("shared.atomic_latency", latency<Add>(1));
  sheet.measured("shared.atomic_interval", interval<Add>(1));
  sheet.measured("shared.atomic_conflict_interval", interval<Add>(0) / kWarp);
#if ARCHITECTURE >= 90
  sheet.measured("shared.remote_latency", remote_latency());
#endif
});

}  // namespace
}  // namespace calibrate
