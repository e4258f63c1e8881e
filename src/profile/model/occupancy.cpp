#include "profile/model/occupancy.h"

#include <algorithm>

#include "device/timing.h"

namespace heddle::profile::model {
namespace {

using device::align_up;
using device::kWarpSize;
using report::OccupancyLimit;

// Each thread's registers are allocated in eights, from the file of its warp's scheduler.
constexpr unsigned kRegisterUnit = 8;
// With no preference, the driver gives shared memory at least this share of L1.
constexpr unsigned kLeastCarveoutShare = 8;

unsigned carveout_for(uint64_t bytes, const device::Spec& spec) {
  const std::vector<unsigned>& choices = spec.timing->l1.carveouts;
  const auto choice = std::ranges::lower_bound(choices, bytes);
  return std::min(choice != choices.end() ? *choice : UINT32_MAX, spec.shared_bytes_per_sm);
}

}  // namespace

Residency find_residency(const device::Launch& launch, const KernelResources& resources) {
  const device::Spec& spec = launch.environment->spec;
  const device::Timing& timing = *spec.timing;
  const unsigned warps = align_up(launch.block.volume(), kWarpSize) / kWarpSize;
  const unsigned warp_places = spec.max_threads_per_sm / kWarpSize;
  const unsigned warp_registers = align_up(std::max(resources.registers, 1U), kRegisterUnit) * kWarpSize;
  const unsigned register_places =
      spec.registers_per_sm / timing.sm.schedulers / warp_registers * timing.sm.schedulers;
  const unsigned own_shared = resources.static_shared_bytes + launch.dynamic_shared_bytes;
  const unsigned shared =
      std::max<uint64_t>(align_up(own_shared + spec.reserved_shared_bytes, spec.shared_allocation_unit), 1);
  const unsigned block_places =
      launch.cluster.volume() > 1 ? spec.max_clustered_blocks_per_sm : spec.max_blocks_per_sm;

  const unsigned without_shared = std::min(std::min(warp_places, register_places) / warps, block_places);
  const uint64_t wanted =
      resources.shared_carveout < 0
          ? std::max<uint64_t>(uint64_t{shared} * without_shared, timing.l1.size / kLeastCarveoutShare)
          : std::max<uint64_t>(uint64_t{spec.shared_bytes_per_sm} * resources.shared_carveout / 100, shared);
  const unsigned carveout = carveout_for(wanted, spec);

  const auto [fitting, limit] = std::min({std::pair(warp_places / warps, OccupancyLimit::Warps),
                                          {block_places, OccupancyLimit::Blocks},
                                          {register_places / warps, OccupancyLimit::Registers},
                                          {carveout / shared, OccupancyLimit::SharedMemory}});
  // A kernel may count on all the blocks that the driver said would fit.
  const unsigned blocks = std::max<uint64_t>({fitting, launch.resident_blocks / spec.sm_count, 1});
  return {.occupancy = {.registers_per_thread = resources.registers,
                        .shared_bytes_per_block = own_shared,
                        .blocks_per_sm = blocks,
                        .limit = limit,
                        .theoretical = std::min(static_cast<double>(blocks) * warps / warp_places, 1.0),
                        .waves = static_cast<double>(launch.grid.volume()) / blocks / spec.sm_count},
          .warps_per_block = warps,
          .most_warps = std::max(std::min(warp_places, register_places), blocks * warps),
          .most_blocks = std::max(std::min(block_places, carveout / shared), blocks),
          .l1_bytes = timing.l1.size - std::min(carveout, timing.l1.size)};
}

}  // namespace heddle::profile::model
