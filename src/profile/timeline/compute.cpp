#include "profile/timeline/compute.h"

#include <algorithm>

#include "device/timing.h"

namespace heddle::profile {
namespace {

using report::Unit;

const device::LibraryTiming& product_timing(driver::LibraryCost::Precision precision,
                                            const device::Timing& timing) {
  using enum driver::LibraryCost::Precision;
  switch (precision) {
    case Int8:
    case Fp8: return timing.cublas.int8_gemm;
    case Half: return timing.cublas.f16_gemm;
    case Tf32: return timing.cublas.tf32_gemm;
    case Double: return timing.cublas.dgemm;
    case Single: break;
  }
  return timing.cublas.sgemm;
}

}  // namespace

Load load_of(const report::KernelProfile& profile, const device::Spec& spec) {
  Load load{.nanoseconds = std::max(profile.nanoseconds - spec.timing->dispatch.empty_kernel_ns, 0.0),
            .block_slots = std::min(profile.occupancy.waves, 1.0)};
  for (size_t unit = 0; unit < report::kUnits; ++unit) {
    double& share = static_cast<Unit>(unit) == Unit::Dram ? load.dram : load.sm_throughput;
    share = std::max(share, profile.utilisation[unit]);
  }
  return load;
}

Load estimate_load(const driver::LibraryCost& cost, const device::Spec& spec) {
  const device::Timing& timing = *spec.timing;
  const device::LibraryTiming* product = &product_timing(cost.precision, timing);
  if (product->gflops == 0) product = &timing.cublas.sgemm;  // the card has no tensor cores for that type
  const double arithmetic = cost.operations / std::max(product->gflops, 1.0);
  const double memory = cost.bytes / (device::peak_dram_gbps(spec) * timing.dram.copy_efficiency);
  const double between_events =
      cost.operations > cost.bytes ? product->latency_ns : timing.cublas.vector_latency_ns;
  const double length = std::max(between_events - timing.launch.timed_kernel_ns, 1.0) +
                        std::max(arithmetic, memory) + cost.steps * timing.launch.interval_ns;
  return {length, std::max(arithmetic, memory) / length, arithmetic / length, memory / length};
}

Interval book_kernel(Card& card, double ready, double interval, const Load& load) {
  const Interval body = book(ready + interval, load.nanoseconds,
                             {{&card.block_slots, load.block_slots},
                              {&card.sm_throughput, load.sm_throughput},
                              {&card.dram, load.dram}});
  return {body.start - interval, body.end};
}

}  // namespace heddle::profile
