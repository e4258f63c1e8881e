// What the crossbar, L2 and DRAM can carry.
#include "traffic.h"

namespace calibrate {
namespace {

constexpr double kRequestBytes = kWarp * sizeof(uint4);

template <class Access>
double bytes_per_cycle(const Grid& grid) {
  return kRequestBytes / cycles_per_request(grid, within_l2(), Strided{sizeof(uint4)}, Access());
}

template <class Access>
double scattered_interval(const Grid& grid, size_t footprint = within_l2()) {
  return cycles_per_request(grid, footprint, Scattered(), Access(), 128) / kWarp;
}

void measure_crossbar(Sheet& sheet) {
  sheet.measured("crossbar.read_bytes_per_cycle", bytes_per_cycle<Load<uint4>>(kOneSm));
  sheet.measured("crossbar.write_bytes_per_cycle", bytes_per_cycle<Store<uint4>>(kOneSm));
  sheet.measured("crossbar.read_request_interval", scattered_interval<Load<unsigned>>(kOneSm));
  sheet.measured("crossbar.write_request_interval", scattered_interval<Store<unsigned>>(kOneSm));
#if ARCHITECTURE >= 90
  // A cluster stays within a GPC. With over half of the shared memory, each block has an SM of its own.
  const int sms = std::clamp(sm_count() / 8, 1, 16);
  const Grid gpc = {sms, kMaxThreads, most_shared_bytes() / 2 + 1024, sms};
  sheet.measured("crossbar.gpc_bytes_per_cycle", bytes_per_cycle<Load<uint4>>(gpc));
#endif
}

void measure_l2(Sheet& sheet) {
  sheet.measured("l2.read_bytes_per_cycle", bytes_per_cycle<Load<uint4>>(every_sm()));
  sheet.measured("l2.write_bytes_per_cycle", bytes_per_cycle<Store<uint4>>(every_sm()));
  sheet.measured("l2.scattered_reads_per_cycle", 1 / scattered_interval<Load<unsigned>>(every_sm()));
  sheet.measured("l2.scattered_writes_per_cycle", 1 / scattered_interval<Store<unsigned>>(every_sm()));
}

// From the difference between a pass over all the words and one over half of them. Each thread takes two.
template <class Body>
double words_per_ns(size_t words, Body body) {
  const auto time = [&](size_t count) {
    return median_of(9, [&] { return event_ns([&] { run_kernel<<<count / 512, 256>>>(body); }); });
  };
  return words / 2 / (time(words) - time(words / 2));
}

void measure_dram(Sheet& sheet) {
  constexpr size_t kBytes = 1024 * kMiB, kWords = kBytes / sizeof(uint4);
  const double peak_gbps = peak_dram_gbps();
  const double peak_words = peak_gbps / sizeof(uint4);
  const Owned<uint4> source = allocate<uint4>(kWords), target = allocate<uint4>(kWords);
  uint4 *const from = source.get(), *const to = target.get();

  sheet.measured("dram.write_efficiency", words_per_ns(kWords, [=] __device__ {
                                            const unsigned i = blockIdx.x * 512 + threadIdx.x;
                                            from[i] = from[i + 256] = {i * 2654435761U, i * 40503U, i, ~i};
                                          }) / peak_words);
  sheet.measured("dram.read_efficiency", words_per_ns(kWords, [=] __device__ {
                                           const unsigned i = blockIdx.x * 512 + threadIdx.x;
                                           if ((fold(from[i]) ^ fold(from[i + 256])) == 123456) to[0].x = 0;
                                         }) / peak_words);
  sheet.measured("dram.copy_efficiency", 2 * words_per_ns(kWords, [=] __device__ {
                                           const unsigned i = blockIdx.x * 512 + threadIdx.x;
                                           const uint4 first = from[i], second = from[i + 256];
                                           to[i] = first;
                                           to[i + 256] = second;
                                         }) / peak_words);

  size_t fetch_size = 0;
  CHECK(cudaDeviceGetLimit(&fetch_size, cudaLimitMaxL2FetchGranularity));
  const double ns_per_sector =
      scattered_interval<Load<unsigned>>(every_sm(), kBytes) * 1e6 / attribute(cudaDevAttrClockRate);
  sheet.measured("dram.random_efficiency", fetch_size / ns_per_sector / peak_gbps);
}

const Topic topic("bandwidth", [](Sheet& sheet) {
  measure_crossbar(sheet);
  measure_l2(sheet);
  measure_dram(sheet);
});

}  // namespace
}  // namespace calibrate
