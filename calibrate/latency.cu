// The latencies of L2 and DRAM, from loads that are timed one by one, and how much a miss fetches.
#include <functional>
#include <numeric>

#include "traffic.h"

namespace calibrate {
namespace {

constexpr unsigned kSamples = 2048;

// Lines far apart, in a footprint that L2 and the TLBs can hold.
__device__ char* sample_line(char* base, unsigned sample) {
  return base + sample * 1237 % (8 * kSamples) * 256;
}
constexpr size_t kFootprint = 8 * kSamples * 256;

// Reads each line at `first_offset`, untimed, unless that is negative; then times a read of each at `offset`.
__global__ void time_loads(char* base, int first_offset, int offset, unsigned* cycles) {
  __shared__ unsigned times[kSamples];
  __shared__ volatile unsigned sink;
  for (unsigned i = 0; first_offset >= 0 && i < kSamples; ++i)
    sink = Load<unsigned>()(sample_line(base, i) + first_offset);
#pragma unroll 1
  for (unsigned i = 0; i < kSamples; ++i) {
    const char* const address = sample_line(base, i) + offset;
    unsigned start, end, value;
    asm volatile("mov.u32 %0, %%clock; ld.global.cg.u32 %1, [%2];"
                 : "=r"(start), "=r"(value)
                 : "l"(address)
                 : "memory");
    sink = value;
    asm volatile("mov.u32 %0, %%clock;" : "=r"(end) : : "memory");
    times[i] = end - start;
  }
  for (unsigned i = 0; i < kSamples; ++i) cycles[i] = times[i];
}

// Without the slowest few, which waited for a TLB.
double mean(std::vector<double> cycles) {
  std::sort(cycles.begin(), cycles.end());
  cycles.resize(cycles.size() * 995 / 1000);
  return std::accumulate(cycles.begin(), cycles.end(), 0.0) / cycles.size();
}

// Around a ring of pointers that this SM has read before, so that its own partition holds them.
double near_latency(char* base) {
  run_kernel<<<kSamples / 256, 256>>>([=] __device__ {
    *reinterpret_cast<char**>(sample_line(base, global_thread())) =
        sample_line(base, (global_thread() + 1) % kSamples);
  });
  return cycles_per_step(kOneThread, kSamples, [=] __device__(int steps) {
    auto address = reinterpret_cast<uint64_t>(base + threadIdx.x);
    repeat<32>(steps, [&](int) { asm volatile("ld.global.cg.u64 %0, [%0];" : "+l"(address)); });
    return address;
  });
}

class Probe {
 public:
  Probe() : near_(near_latency(memory_.get())) { overhead_ = mean(sample(0, 0)) - near_; }

  double near() const { return near_; }

  // The other work starts once the loads have, and so keeps off their SM.
  std::vector<double> sample(
      int first_offset, int offset, const std::function<void()>& other_work = [] {}) const {
    time_loads<<<1, 1>>>(memory_.get(), first_offset, offset, cycles_.get());
    other_work();
    CHECK(cudaDeviceSynchronize());
    std::vector<double> latencies;
    for (const unsigned cycles : download(cycles_, kSamples)) latencies.push_back(cycles - overhead_);
    return latencies;
  }

  std::vector<double> misses() const {
    flush_l2();
    return sample(-1, 0);
  }

 private:
  Owned<char> memory_ = allocate<char>(kFootprint);
  Owned<unsigned> cycles_ = allocate<unsigned>(kSamples);
  double near_;
  double overhead_ = 0;  // of reading the clock
};

void measure_l2(Sheet& sheet, const Probe& probe) {
  const double near = probe.near(), miss = mean(probe.misses());
  sheet.measured("l2.latency", near);

  int fetch_size = kSector;
  for (; fetch_size < kLine; fetch_size *= 2) {
    flush_l2();
    if (mean(probe.sample(0, fetch_size)) > (near + 3 * miss) / 4) break;
  }
  sheet.measured("l2.fetch_size", fetch_size);

  // By Little's law. It is a lower bound, since the crossbar may be what holds the SM back.
  const double interval = cycles_per_request(kOneSm, 1024 * kMiB, Strided{16}, Load<uint4>(), 8192);
  sheet.measured("l1.sectors_in_flight", kWarp * sizeof(uint4) / kSector / interval * miss);
}

// Misses have a near mode and a far one, and about an eighth of them wait for a refresh too, for a time that
// is spread evenly. So the modes are at the quantiles 0.22 and 0.66, and the tail's end is a fifth past 0.99.
void measure_misses(Sheet& sheet, const Probe& probe) {
  const std::vector<double> misses = probe.misses();
  const double near = quantile(misses, 0.22), far = quantile(misses, 0.66);
  const double longest_wait = 1.2 * (quantile(misses, 0.99) - far),
               mean_wait = mean(misses) - (near + far) / 2;
  const bool is_partitioned = far - near > 0.4 * probe.near();
  sheet.measured("l2.partitions", is_partitioned ? 2 : 1);
  sheet.measured("l2.far_latency", probe.near() + (is_partitioned ? far - near : 0));
  sheet.measured("dram.latency", near);
  sheet.measured("dram.refresh_latency", longest_wait);
  sheet.measured("dram.refresh_interval", longest_wait * longest_wait / (2 * mean_wait));
}

// Beside a light copy, a channel writes for some share of the time. A read that comes then waits for half of
// a burst, and for the reads that came before it.
void measure_write_burst(Sheet& sheet, const Probe& probe) {
  constexpr size_t kWords = 1024 * kMiB / sizeof(uint4);
  const Owned<uint4> source = allocate<uint4>(kWords), target = allocate<uint4>(kWords);
  uint4 *const from = source.get(), *const to = target.get();
  const auto copy = [=] __device__ {
#pragma unroll 1
    for (size_t i = global_thread(); i < kWords; i += gridDim.x * blockDim.x) to[i] = from[i];
  };
  const Stream copying;
  const auto start = [&](int threads) { run_kernel<<<2 * sm_count(), threads, 0, copying>>>(copy); };
  const auto time = [&](int threads) {
    return median_of(3, [&] { return event_ns([&] { start(threads); }, copying); });
  };
  const double share = time(1024) / time(64) / 2;
  const double idle = mean(probe.misses());
  flush_l2();
  const double wait = mean(probe.sample(-1, 0, [&] { start(64); })) - idle;
  sheet.measured("dram.write_burst", 2 * wait * (1 - share) / share);
}

const Topic topic("latency", [](Sheet& sheet) {
  const Probe probe;
  measure_l2(sheet, probe);
  measure_misses(sheet, probe);
  measure_write_burst(sheet, probe);
});

}  // namespace
}  // namespace calibrate
