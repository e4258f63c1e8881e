// The atomic units of L2, under every degree of contention.
#include "traffic.h"

namespace calibrate {
namespace {

// The result is unused, so nothing waits for it.
template <class T, int kLanes = kWarp>
struct Add {
  __device__ unsigned operator()(char* address) const {
    if (threadIdx.x % kWarp < kLanes) atomicAdd(reinterpret_cast<T*>(address), static_cast<T>(threadIdx.x));
    return 0;
  }
};

// Over many lines, since some are further away than others.
double atomic_latency() {
  const Owned<unsigned> memory = allocate<unsigned>(64 * kKiB);
  unsigned* const words = memory.get();
  return cycles_per_step(kOneThread, 64, [=] __device__(int steps) {
    unsigned zero = threadIdx.x;
    repeat<64>(steps, [&](int i) { zero = atomicOr(words + i * kKiB + threadIdx.x, zero); });
    return zero;
  });
}

const Topic topic("atomics", [](Sheet& sheet) {
  const Grid grid = every_sm();
  sheet.measured("l2.atomic_latency", atomic_latency());
  sheet.measured("l2.atomic_address_interval",
                 cycles_per_request(grid, 4, Strided{4}, Add<unsigned, 1>(), 32));
  sheet.measured("l2.atomic_lane_interval", cycles_per_request(grid, 4, Strided{4}, Add<float>(), 8) / kWarp);
  sheet.measured("l2.atomic_line_interval", cycles_per_request(grid, kLine, Strided{4}, Add<unsigned>(), 32));
  sheet.measured("l2.atomic_sectors_per_cycle",
                 kLine / kSector / cycles_per_request(grid, within_l2(), Strided{4}, Add<unsigned>()));
  sheet.measured("l2.scattered_atomics_per_cycle",
                 kWarp / cycles_per_request(grid, within_l2(), Scattered(), Add<unsigned>(), 64));
});

}  // namespace
}  // namespace calibrate
