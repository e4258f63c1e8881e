// Branches, barriers, fences and the fetching of instructions.
#include <cooperative_groups.h>

#include "measure.h"

namespace calibrate {
namespace {

constexpr int kChains = 8;

// A step is an FMA in each of eight chains, which one warp can issue without a stall.
template <int kUnroll>
struct IndependentFmas {
  __device__ float operator()(int steps) const {
    float values[kChains];
    for (int i = 0; i < kChains; ++i) values[i] = threadIdx.x + i;
    repeat<kUnroll>(steps, [&](int) {
      for (float& value : values) value = fmaf(value, value, 0.25F);
    });
    float sum = 0;
    for (const float value : values) sum += value;
    return sum;
  }
};

// A loop of half the length pays for its branch twice as often. Its count and comparison take two cycles.
double taken_branch_latency() {
  const double four = cycles_per_step(kOneWarp, 1024, IndependentFmas<4>());
  const double eight = cycles_per_step(kOneWarp, 1024, IndependentFmas<8>());
  return 8 * (four - eight) - 2;
}

// A comparison, and an addition that it guards.
double predicate_latency() {
  const double guarded = cycles_per_step(kOneWarp, 512, [] __device__(int steps) {
    float value = threadIdx.x;
    repeat<128>(steps, [&](int) {
      asm("{ .reg .pred p; setp.gt.f32 p, %0, 0.5; @p fma.rn.f32 %0, %0, %0, 0.25; }" : "+f"(value));
    });
    return value;
  });
  return guarded - cycles_per_step(kOneWarp, 512, [] __device__(int steps) {
           float value = threadIdx.x;
           repeat<128>(steps, [&](int) { value = fmaf(value, value, 0.25F); });
           return value;
         });
}

// Exits that no lane takes. Each waits for its comparison.
double cycles_per_untaken_branch() {
  return cycles_per_step(kOneWarp, 512, [] __device__(int steps) {
    unsigned value = threadIdx.x + 1000;
    repeat<64>(steps, [&](int i) {
      if (i == 0) value += unknown_zero();
      if (value == 2 * i) asm volatile("exit;");
    });
    return value;
  });
}

// Both sides are too long to be predicated.
template <int kLength>
double cycles_per_branch(unsigned lanes_taken) {
  return cycles_per_step(kOneWarp, 256, [=] __device__(int steps) {
    float value = threadIdx.x;
    repeat<1>(steps, [&](int) {
      if (threadIdx.x + (value < 0) < lanes_taken) {
        repeat<kLength>(kLength, [&](int) { value = fmaf(value, value, 0.25F); });
      } else {
        repeat<kLength>(kLength, [&](int) { value = fmaf(value, 0.5F, value); });
      }
      __syncwarp();
    });
    return value;
  });
}

double divergence_latency() {
  const double together = cycles_per_branch<24>(kWarp);
  const double one_side = cycles_per_branch<48>(kWarp) - together;
  return cycles_per_branch<24>(kWarp / 2) - together - one_side;
}

double barrier_latency(int warps) {
  return cycles_per_step({1, warps * kWarp}, 256, [] __device__(int steps) {
    repeat<64>(steps, [](int) { __syncthreads(); });
    return 0;
  });
}

void measure_barriers(Sheet& sheet) {
  const double alone = barrier_latency(1);
  sheet.measured("barrier.latency", alone);
  sheet.measured("barrier.warp_latency", (barrier_latency(32) - alone) / 31);
#if ARCHITECTURE >= 90
  const Grid pair = {.blocks = 2, .shared_bytes = most_shared_bytes(), .cluster = 2};
  sheet.measured("barrier.cluster_latency", cycles_per_step(pair, 256, [] __device__(int steps) {
                   repeat<8>(steps, [](int) { cooperative_groups::this_cluster().sync(); });
                   return 0;
                 }));
#endif
  const Owned<unsigned> memory = allocate<unsigned>(64 * kKiB);
  unsigned* const words = memory.get();
  sheet.measured("barrier.fence_latency", cycles_per_step(kOneWarp, 64, [=] __device__(int steps) {
                   repeat<64>(steps, [&](int i) {
                     words[i * kKiB + threadIdx.x] = i;
                     __threadfence();
                   });
                   return 0;
                 }));
}

// A launch that runs no step loads the kernel, and leaves its loop untouched.
double cold_instruction_interval() {
  constexpr int kSteps = 256;
  cycles_of(kOneWarp, 0, IndependentFmas<kSteps>());
  flush_l2();
  return cycles_of(kOneWarp, kSteps, IndependentFmas<kSteps>()) / (kSteps * kChains);
}

const Topic topic("control", [](Sheet& sheet) {
  const double predicate = predicate_latency();
  sheet.measured("branch.predicate_latency", predicate);
  sheet.measured("branch.untaken_latency", cycles_per_untaken_branch() - predicate);
  sheet.measured("branch.taken_latency", taken_branch_latency());
  sheet.measured("branch.diverged_latency", divergence_latency());
  sheet.measured("instruction_cache.cold_interval", cold_instruction_interval());
  measure_barriers(sheet);
});

}  // namespace
}  // namespace calibrate
