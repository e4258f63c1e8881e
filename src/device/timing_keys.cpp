// The keys of Timing. A new figure needs a member there, a line here, and a microbenchmark in calibrate/ that
// writes it to devices/h100.toml.
#include <type_traits>

#include "device/spec_keys.h"
#include "device/timing.h"

namespace heddle::device {
namespace {

constexpr double kTiny = 1e-3;
constexpr double kHuge = 1e9;

template <class Member>
void store(Member& member, std::span<const double> values) {
  if constexpr (std::is_arithmetic_v<Member>) {
    member = static_cast<Member>(values[0]);
  } else {
    member.assign(values.begin(), values.end());
  }
}

}  // namespace

#define KEY(member, kind, least, most)                                                       \
  SpecKey {                                                                                  \
    #member, SpecKey::Kind::kind, {}, least, most,                                           \
        [](Timing& timing, std::span<const double> values) { store(timing.member, values); } \
  }

#define COUNT(member, most) KEY(member, Number, 1, most)
#define SIZE(member, least, most) KEY(member, Size, least, most)
#define POSITIVE(member) KEY(member, Real, kTiny, kHuge)
#define OR_ZERO(member) KEY(member, Real, 0, kHuge)
#define FRACTION(member) KEY(member, Real, kTiny, 1)

#define PIPE(name) POSITIVE(pipe.name.interval), POSITIVE(pipe.name.latency)
#define TENSOR(rates) \
  OR_ZERO(rates.f16), OR_ZERO(rates.tf32), OR_ZERO(rates.int8), OR_ZERO(rates.fp8), OR_ZERO(rates.f64)
#define LINK(link) OR_ZERO(link.latency_ns), POSITIVE(link.gbps)
#define GEMM(name) OR_ZERO(cublas.name.latency_ns), POSITIVE(cublas.name.gflops)
#define FACTORISATION(name) OR_ZERO(cusolver.name.column_ns), POSITIVE(cusolver.name.gflops)

std::vector<SpecKey> timing_keys() {
  return {
      COUNT(sm.schedulers, 16),
      FRACTION(sm.tensor_clock_ratio),
      COUNT(gpc.count, 256),

      OR_ZERO(dispatch.empty_kernel_ns),
      POSITIVE(dispatch.block_interval),
      POSITIVE(dispatch.sm_block_interval),
      OR_ZERO(dispatch.warp_interval),
      OR_ZERO(dispatch.turnaround),

      PIPE(fp32),
      PIPE(fp64),
      PIPE(half),
      PIPE(integer),
      PIPE(multiply),
      PIPE(wide_multiply),
      PIPE(convert),
      PIPE(convert64),
      PIPE(special),
      PIPE(bit_count),
      PIPE(shuffle),
      PIPE(vote),
      PIPE(reduce),
      OR_ZERO(branch.predicate_latency),
      OR_ZERO(branch.untaken_latency),
      OR_ZERO(branch.taken_latency),
      OR_ZERO(branch.diverged_latency),
      OR_ZERO(barrier.latency),
      OR_ZERO(barrier.warp_latency),
      OR_ZERO(barrier.cluster_latency),
      OR_ZERO(barrier.fence_latency),

      TENSOR(tensor.mma),
      TENSOR(tensor.wgmma),
      POSITIVE(tensor.mma_latency),
      POSITIVE(tensor.wgmma_latency),

      COUNT(shared.banks, 32),
      POSITIVE(shared.latency),
      POSITIVE(shared.interval),
      POSITIVE(shared.wavefront_interval),
      POSITIVE(shared.matrix_latency),
      POSITIVE(shared.remote_latency),
      POSITIVE(shared.atomic_latency),
      POSITIVE(shared.atomic_interval),
      POSITIVE(shared.atomic_conflict_interval),

      SIZE(l1.size, 1024, 64 << 20),
      KEY(l1.carveouts, SizeList, 0, 64 << 20),
      SIZE(l1.line_size, 128, 128),  // the hierarchy's shape, which Nsight Compute's counters assume too
      SIZE(l1.sector_size, 32, 32),
      POSITIVE(l1.latency),
      POSITIVE(l1.bytes_per_cycle),
      POSITIVE(l1.request_interval),
      POSITIVE(l1.line_interval),
      POSITIVE(l1.conflict_interval),
      KEY(l1.sectors_in_flight, Real, 32, 1 << 20),

      SIZE(constant_cache.size, 64, 1 << 20),
      POSITIVE(constant_cache.latency),
      POSITIVE(constant_cache.miss_latency),
      POSITIVE(constant_cache.address_interval),
      OR_ZERO(instruction_cache.cold_interval),
      POSITIVE(texture.latency),
      POSITIVE(texture.interval),

      POSITIVE(crossbar.read_bytes_per_cycle),
      POSITIVE(crossbar.write_bytes_per_cycle),
      POSITIVE(crossbar.read_request_interval),
      POSITIVE(crossbar.write_request_interval),
      POSITIVE(crossbar.gpc_bytes_per_cycle),

      COUNT(l2.slices, 1024),
      COUNT(l2.partitions, 2),
      SIZE(l2.fetch_size, 32, 128),
      POSITIVE(l2.latency),
      POSITIVE(l2.far_latency),
      POSITIVE(l2.read_bytes_per_cycle),
      POSITIVE(l2.write_bytes_per_cycle),
      POSITIVE(l2.scattered_reads_per_cycle),
      POSITIVE(l2.scattered_writes_per_cycle),
      POSITIVE(l2.atomic_latency),
      POSITIVE(l2.atomic_address_interval),
      POSITIVE(l2.atomic_lane_interval),
      POSITIVE(l2.atomic_line_interval),
      POSITIVE(l2.atomic_sectors_per_cycle),
      POSITIVE(l2.scattered_atomics_per_cycle),

      COUNT(dram.channels, 1024),
      POSITIVE(dram.latency),
      POSITIVE(dram.refresh_interval),
      OR_ZERO(dram.refresh_latency),
      OR_ZERO(dram.write_burst),
      FRACTION(dram.read_efficiency),
      FRACTION(dram.write_efficiency),
      FRACTION(dram.copy_efficiency),
      FRACTION(dram.random_efficiency),

      POSITIVE(async_copy.latency),
      POSITIVE(async_copy.bulk_latency),
      POSITIVE(async_copy.tensor_latency),
      POSITIVE(async_copy.bulk_bytes_per_cycle),

      OR_ZERO(launch.call_ns),
      OR_ZERO(launch.latency_ns),
      OR_ZERO(launch.interval_ns),
      OR_ZERO(launch.event_ns),
      OR_ZERO(launch.timed_kernel_ns),
      OR_ZERO(launch.stream_wait_ns),
      OR_ZERO(launch.graph_call_ns),
      OR_ZERO(launch.graph_latency_ns),
      OR_ZERO(launch.graph_node_ns),

      OR_ZERO(api.query_ns),
      OR_ZERO(api.copy_ns),
      OR_ZERO(api.event_record_ns),
      OR_ZERO(api.synchronize_ns),
      OR_ZERO(api.malloc_ns),
      OR_ZERO(api.free_ns),
      POSITIVE(api.pin_gbps),

      LINK(pcie.pinned_to_device),
      LINK(pcie.pinned_to_host),
      LINK(pcie.pageable_to_device),
      LINK(pcie.pageable_to_host),
      POSITIVE(pcie.cached_to_device_gbps),
      POSITIVE(pcie.cached_to_host_gbps),
      POSITIVE(pcie.duplex_gbps),
      OR_ZERO(pcie.interval_ns),
      OR_ZERO(nvlink.latency_ns),
      OR_ZERO(nvlink.gbps),
      LINK(copy_engine.copy),
      LINK(copy_engine.set),
      LINK(managed.fault_to_device),
      LINK(managed.fault_to_host),
      LINK(managed.prefetch_to_device),
      LINK(managed.prefetch_to_host),

      GEMM(sgemm),
      GEMM(dgemm),
      GEMM(tf32_gemm),
      GEMM(f16_gemm),
      GEMM(int8_gemm),
      OR_ZERO(cublas.vector_latency_ns),
      FACTORISATION(potrf),
      FACTORISATION(getrf),
      FACTORISATION(geqrf),
      FACTORISATION(syevd),
  };
}

}  // namespace heddle::device
