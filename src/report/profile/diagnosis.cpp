#include "report/profile/diagnosis.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "report/profile/wording.h"

namespace heddle::report {
namespace {

void add(AccessCost& sum, const AccessCost& more) {
  sum.requests += more.requests;
  sum.actual += more.actual;
  sum.ideal += more.ideal;
}

std::string describe_waiting(const StallCycles& stalls) {
  const auto* longest = std::max_element(stalls.begin() + static_cast<size_t>(Stall::Wait), stalls.end());
  return fmt::format("warps spend {} of their time waiting {}",
                     format_share(*longest / std::max(total_cycles(stalls), 1.0)),
                     term(static_cast<Stall>(longest - stalls.begin())).meaning);
}

std::string describe_limit(const Occupancy& occupancy) {
  switch (occupancy.limit) {
    case OccupancyLimit::Registers:
      return fmt::format("{} registers a thread", occupancy.registers_per_thread);
    case OccupancyLimit::SharedMemory:
      return format_bytes(occupancy.shared_bytes_per_block) + " of shared memory a block";
    case OccupancyLimit::Blocks: return fmt::format("at most {} blocks an SM", occupancy.blocks_per_sm);
    case OccupancyLimit::Warps: break;
  }
  return "blocks of this size";
}

Indicator occupancy(const Occupancy& occupancy) {
  std::string detail = "of an SM's warp slots are in use";
  if (occupancy.theoretical < 1)
    detail +=
        fmt::format("; {} can be, with {}", format_share(occupancy.theoretical), describe_limit(occupancy));
  return {"occupancy", format_share(occupancy.achieved), detail, occupancy.achieved < 0.25};
}

Indicator divergence(const LineProfile& all) {
  const double lanes = all.instructions > 0 ? all.lane_instructions / all.instructions : 32;
  return {"divergence", format_share(1 - lanes / 32),
          fmt::format("of lanes are idle: {:.1f} of a warp's 32 run each instruction", lanes), lanes < 24};
}

Indicator coalescing(const AccessCost& cost) {
  if (cost.actual == 0) return {"coalescing", "-", "no global loads or stores"};
  const double share = std::min(cost.ideal / cost.actual, 1.0);
  return {"coalescing", format_share(share),
          fmt::format("efficient: {:.1f} sectors a request, where {:.1f} would do",
                      cost.actual / cost.requests, cost.ideal / cost.requests),
          share < 0.7};
}

Indicator bank_conflicts(const AccessCost& cost) {
  if (cost.actual == 0) return {"bank conflicts", "-", "no shared loads or stores"};
  const double share = std::max(1 - cost.ideal / cost.actual, 0.0);
  return {"bank conflicts", format_share(share),
          fmt::format("of shared-memory passes: {:.1f} a request, where {:.1f} would do",
                      cost.actual / cost.requests, cost.ideal / cost.requests),
          share > 0.3};
}

Indicator hit_rate(const KernelProfile& profile, std::string_view name, const char* metric,
                   std::string detail) {
  const auto found = profile.metrics.find(metric);
  return {name, found == profile.metrics.end() ? "-" : format_share(found->second / 100), std::move(detail)};
}

}  // namespace

LineProfile sum_lines(const KernelProfile& profile) {
  LineProfile sum{.stalls = profile.stalls};
  for (const LineProfile& line : profile.lines) {
    sum.instructions += line.instructions;
    sum.lane_instructions += line.lane_instructions;
    sum.fp64_instructions += line.fp64_instructions;
    sum.division_instructions += line.division_instructions;
    for (const auto cost :
         {&LineProfile::global, &LineProfile::local, &LineProfile::shared, &LineProfile::atomic})
      add(sum.*cost, line.*cost);
  }
  return sum;
}

double total_cycles(const StallCycles& stalls) { return std::accumulate(stalls.begin(), stalls.end(), 0.0); }

std::string_view limiter_name(const KernelProfile& profile) {
  switch (profile.bound) {
    case Bound::Throughput: return term(profile.busiest).name;
    case Bound::SmallGrid: return "a small grid";
    case Bound::Launch: return "launch overhead";
    case Bound::Latency: break;
  }
  return "latency";
}

std::string describe_limiter(const Measurement& kernel) {
  const KernelProfile& profile = kernel.profile;
  const std::string name(limiter_name(profile));
  switch (profile.bound) {
    case Bound::Throughput:
      return fmt::format("{}, at {} of the peak", name,
                         format_share(profile.utilisation[static_cast<size_t>(profile.busiest)]));
    case Bound::SmallGrid:
      return fmt::format("{}: {} for {} SMs", name, counted(kernel.shape.blocks(), "block", "blocks"),
                         profile.sampling.sms);
    case Bound::Launch: return name + ": starting the kernel takes longer than its work";
    case Bound::Latency: break;
  }
  return name + ": " + describe_waiting(profile.stalls);
}

std::vector<Indicator> indicators(const Measurement& kernel) {
  const KernelProfile& profile = kernel.profile;
  const LineProfile all = sum_lines(profile);
  const Traffic& traffic = profile.traffic;
  return {occupancy(profile.occupancy),
          divergence(all),
          coalescing(all.global),
          bank_conflicts(all.shared),
          hit_rate(profile, "L1 hit rate", "l1tex__t_sector_hit_rate.pct",
                   fmt::format("of sectors; {} come from L2", format_bytes(traffic.l2_to_sm))),
          hit_rate(profile, "L2 hit rate", "lts__t_sector_hit_rate.pct",
                   fmt::format("of sectors; DRAM reads {} and writes {}", format_bytes(traffic.dram_reads),
                               format_bytes(traffic.dram_writes)))};
}

}  // namespace heddle::report
