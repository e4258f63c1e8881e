// How fast blocks start and make way for others, and how the SMs are grouped.
#include <map>
#include <set>

#include "measure.h"

namespace calibrate {
namespace {

// One block's time on an SM, by that SM's clock.
struct Stay {
  unsigned sm;
  long long start;
  long long end;
};

// Blocks on the first SM stay for `cycles`, and those elsewhere for `cycles_elsewhere`.
__global__ void stay(Stay* stays, int cycles, int cycles_elsewhere) {
  const long long start = clock64();
  unsigned sm;
  asm("mov.u32 %0, %%smid;" : "=r"(sm));
  if (const int wait = sm == 0 ? cycles : cycles_elsewhere; wait > 0) spin(wait);
  if (threadIdx.x == 0) stays[blockIdx.x] = {sm, start, clock64()};
}

std::vector<Stay> stays_of(const Grid& grid, int cycles, int cycles_elsewhere) {
  const Owned<Stay> stays = allocate<Stay>(grid.blocks);
  for (int run = 0; run < 2; ++run) launch(stay, grid, stays.get(), cycles, cycles_elsewhere);
  return download(stays, grid.blocks);
}

std::vector<Stay> on_first_sm(std::vector<Stay> stays) {
  std::erase_if(stays, [](const Stay& block) { return block.sm != 0; });
  std::sort(stays.begin(), stays.end(), [](const Stay& a, const Stay& b) { return a.start < b.start; });
  if (stays.size() < 2) throw std::runtime_error("the first SM took no blocks");
  return stays;
}

double block_interval() {
  constexpr int kBlocks = 1 << 19;
  const auto time = [](int blocks) {
    return median_of(5, [&] { return event_ns([&] { run_kernel<<<blocks, kWarp>>>([] __device__ {}); }); });
  };
  return (time(2 * kBlocks) - time(kBlocks)) / kBlocks * 1e-6 * attribute(cudaDevAttrClockRate);
}

// The other SMs fill with blocks that outlast the grid, so the rest must all pass through the first.
double sm_block_interval() {
  const int blocks = sm_count() * attribute(cudaDevAttrMaxBlocksPerMultiprocessor) + 2000;
  const std::vector<Stay> stays = on_first_sm(stays_of({blocks, kWarp}, 0, 4'000'000));
  return static_cast<double>(stays.back().start - stays.front().start) / (stays.size() - 1);
}

double turnaround() {
  const std::vector<Stay> stays =
      on_first_sm(stays_of({64 * sm_count(), kWarp, most_shared_bytes()}, 5000, 5000));
  std::vector<long long> gaps;
  for (size_t i = 1; i < stays.size(); ++i) gaps.push_back(stays[i].start - stays[i - 1].end);
  return quantile(gaps, 0.5);
}

// Of the last of several blocks on an SM, which finds its code in the cache.
double warp_interval() {
  constexpr int kWarps = kMaxThreads / kWarp;
  const Owned<long long> memory = allocate<long long>(kWarps);
  long long* const starts = memory.get();
  const auto body = [=] __device__ {
    const long long start = clock64();
    if (blockIdx.x == gridDim.x - 1) starts[threadIdx.x / kWarp] = start;
  };
  return median_of(9, [&] {
    launch(run_kernel<decltype(body)>, {8 * sm_count(), kMaxThreads, most_shared_bytes()}, body);
    const std::vector<long long> cycles = download(memory, kWarps);
    return (quantile(cycles, 1) - quantile(cycles, 0)) / (kWarps - 1);
  });
}

#if ARCHITECTURE >= 90
// The SMs of a cluster are in one GPC, so clusters that share an SM are too.
int gpc_count() {
  constexpr int kCluster = 8;
  const std::vector<Stay> stays =
      stays_of({64 * sm_count() * kCluster, kWarp, 32 * kKiB, kCluster}, 2000, 2000);
  std::map<unsigned, unsigned> gpc_of;
  for (const Stay& block : stays) gpc_of[block.sm] = block.sm;
  for (size_t i = 0; i < stays.size(); ++i) {
    const unsigned from = gpc_of[stays[i].sm], to = gpc_of[stays[i - i % kCluster].sm];
    for (auto& [sm, gpc] : gpc_of) gpc = gpc == from ? to : gpc;
  }
  std::set<unsigned> gpcs;
  for (const auto& [sm, gpc] : gpc_of) gpcs.insert(gpc);
  return gpcs.size();
}
#endif

const Topic topic("dispatch", [](Sheet& sheet) {
  sheet.measured("dispatch.block_interval", block_interval());
  sheet.measured("dispatch.sm_block_interval", sm_block_interval());
  sheet.measured("dispatch.turnaround", turnaround());
  sheet.measured("dispatch.warp_interval", warp_interval());
#if ARCHITECTURE >= 90
  sheet.measured("gpc.count", gpc_count());
#endif
});

}  // namespace
}  // namespace calibrate
