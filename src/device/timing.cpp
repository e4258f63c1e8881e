// Turns a file's figures into Timing. One that follows from another is brought into line with it, so that a
// user who asks what a smaller card would do need change only one.
#include "device/timing.h"

#include <cuda.h>

#include <algorithm>

#include "device/spec_file.h"
#include "device/spec_keys.h"

namespace heddle::device {
namespace {

void limit(double& figure, double most) { figure = std::min(figure, most); }

void fit_l1(Timing& timing, const Spec& spec) {
  auto& l1 = timing.l1;
  l1.size = std::max(l1.size, spec.shared_bytes_per_sm);
  std::erase_if(l1.carveouts, [&](unsigned bytes) { return bytes >= spec.shared_bytes_per_sm; });
  l1.carveouts.push_back(spec.shared_bytes_per_sm);
  std::ranges::sort(l1.carveouts);
}

void fit_fp64(Timing& timing, const SpecFile& file) {
  const Figure& ratio = file.figures.at("attributes.SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO");
  if (ratio.generation <= file.figures.at("pipe.fp64.interval").generation) return;
  timing.pipe.fp64.interval = timing.pipe.fp32.interval * std::max(ratio.values[0], 1.0);
}

void limit_copies(Timing& timing, const Spec& spec) {
  limit(timing.copy_engine.copy.gbps, peak_dram_gbps(spec) / 2);
  limit(timing.copy_engine.set.gbps, peak_dram_gbps(spec));
}

void limit_libraries(Timing& timing, const Spec& spec) {
  const auto peak_gflops = [&](const PipeTiming& pipe, double TensorRates::* type) {
    const double multiply_adds =
        std::max({timing.sm.schedulers * kWarpSize / pipe.interval, type ? timing.tensor.mma.*type : 0,
                  type ? timing.tensor.wgmma.*type : 0});
    return 2e-6 * multiply_adds * spec.sm_count * spec.clock_khz;
  };
  auto& cublas = timing.cublas;
  limit(cublas.sgemm.gflops, peak_gflops(timing.pipe.fp32, nullptr));
  limit(cublas.dgemm.gflops, peak_gflops(timing.pipe.fp64, &TensorRates::f64));
  limit(cublas.tf32_gemm.gflops, peak_gflops(timing.pipe.fp32, &TensorRates::tf32));
  limit(cublas.f16_gemm.gflops, peak_gflops(timing.pipe.half, &TensorRates::f16));
  limit(cublas.int8_gemm.gflops, peak_gflops(timing.pipe.multiply, &TensorRates::int8));
  auto& cusolver = timing.cusolver;
  for (auto* routine : {&cusolver.potrf, &cusolver.getrf, &cusolver.geqrf, &cusolver.syevd}) {
    limit(routine->gflops, cublas.dgemm.gflops);
  }
}

}  // namespace

double peak_dram_gbps(const Spec& spec) {
  const double transfers_per_ns = 2e-6 * spec.attributes.at(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE);
  return transfers_per_ns * spec.attributes.at(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
}

Timing timing_of(const SpecFile& file, const Spec& spec) {
  Timing timing;
  for (const SpecKey& key : spec_keys()) {
    if (key.set_timing != nullptr) key.set_timing(timing, file.figures.at(key.name).values);
  }
  timing.l2.size = static_cast<uint64_t>(file.figures.at("l2.size").values[0]);
  timing.gpc.count = std::min(timing.gpc.count, spec.sm_count);
  fit_l1(timing, spec);
  fit_fp64(timing, file);
  limit_copies(timing, spec);
  limit_libraries(timing, spec);
  return timing;
}

}  // namespace heddle::device
