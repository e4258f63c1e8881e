#include "device/spec.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "device/spec_file.h"
#include "device/spec_keys.h"
#include "device/timing.h"
#include "support/diagnostics.h"

namespace heddle::device {
namespace {

// Blames the figure that was set last, since that is the one that the user changed.
void require_fits(const SpecFile& file, std::initializer_list<std::string_view> parts,
                  std::string_view whole) {
  const Figure& bound = file.figures.at(whole);
  const Figure* newest = &bound;
  double sum = 0;
  std::string names;
  for (const std::string_view part : parts) {
    const Figure& figure = file.figures.at(part);
    if (figure.generation >= newest->generation) newest = &figure;
    sum += figure.values[0];
    names += fmt::format("{}`{}`", names.empty() ? "" : " plus ", part);
  }
  if (sum <= bound.values[0]) return;
  throw Error(
      fmt::format("{}: {} ({}) exceeds `{}` ({})", newest->origin, names, sum, whole, bound.values[0]));
}

void check_consistency(const SpecFile& file) {
  require_fits(file, {"block.max_threads"}, "sm.max_threads");
  require_fits(file, {"block.registers"}, "sm.registers");
  require_fits(file, {"block.shared_memory", "block.reserved_shared_memory"}, "sm.shared_memory");
  require_fits(file, {"cluster.max_blocks"}, "cluster.max_blocks_nonportable");
}

std::map<int, int> attributes_of(const SpecFile& file, const Spec& spec) {
  std::map<int, int> attributes = {
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, kWarpSize},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, spec.shared_bytes_per_block_optin},
      {CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, spec.max_cluster_size > 0},
      {CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED, spec.greatest_stream_priority < 0},
      {CU_DEVICE_ATTRIBUTE_GPU_OVERLAP, file.figures.at("streams.copy_engines").values[0] > 0},
  };
  for (const SpecKey& key : spec_keys()) {
    for (size_t i = 0; i < key.attributes.size(); ++i) {
      attributes[key.attributes[i]] = static_cast<int>(file.figures.at(key.name).values[i]);
    }
  }
  return attributes;
}

}  // namespace

Spec load_spec(std::string_view name_or_path) { return load_spec(name_or_path, {}); }

Spec load_spec(std::string_view name_or_path, const std::vector<Setting>& changes) {
  const SpecFile file = read_spec_file(name_or_path, changes);
  check_consistency(file);
  const auto number = [&](std::string_view key, size_t element = 0) {
    return static_cast<unsigned>(file.figures.at(key).values[element]);
  };
  const auto extent = [&](std::string_view key) {
    return Dim3{number(key, 0), number(key, 1), number(key, 2)};
  };

  Spec spec;
  spec.name = file.name;
  spec.major = number("compute_capability", 0);
  spec.minor = number("compute_capability", 1);
  spec.memory_bytes = static_cast<uint64_t>(file.figures.at("memory.size").values[0]);
  spec.integrated = number("memory.integrated") != 0;
  spec.clock_khz = number("sm.clock_khz");
  spec.sm_count = number("sm.count");
  spec.max_threads_per_sm = number("sm.max_threads");
  spec.max_blocks_per_sm = number("sm.max_blocks");
  spec.registers_per_sm = number("sm.registers");
  spec.shared_bytes_per_sm = number("sm.shared_memory");
  spec.max_threads_per_block = number("block.max_threads");
  spec.registers_per_block = number("block.registers");
  spec.shared_bytes_per_block = number("block.shared_memory");
  spec.reserved_shared_bytes = number("block.reserved_shared_memory");
  spec.shared_bytes_per_block_optin = spec.shared_bytes_per_sm - spec.reserved_shared_bytes;
  spec.shared_allocation_unit = number("block.shared_allocation_unit");
  spec.max_block = extent("block.max_extent");
  spec.max_grid = extent("grid.max_extent");
  spec.max_cluster_size = number("cluster.max_blocks");
  spec.max_cluster_size_nonportable = number("cluster.max_blocks_nonportable");
  spec.max_clustered_blocks_per_sm = number("cluster.max_blocks_per_sm");
  spec.greatest_stream_priority = 1 - static_cast<int>(number("streams.priority_levels"));
  spec.attributes = attributes_of(file, spec);
  spec.limits = {
      {CU_LIMIT_STACK_SIZE, number("limits.stack_size")},
      {CU_LIMIT_PRINTF_FIFO_SIZE, number("limits.printf_fifo_size")},
      {CU_LIMIT_MALLOC_HEAP_SIZE, number("limits.malloc_heap_size")},
      {CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, number("limits.pending_launches")},
      {CU_LIMIT_MAX_L2_FETCH_GRANULARITY, number("limits.l2_fetch_granularity")},
      {CU_LIMIT_PERSISTING_L2_CACHE_SIZE, number("limits.persisting_l2_size")},
  };
  spec.timing = std::make_shared<Timing>(timing_of(file, spec));
  spec.calibrated = file.calibrated;
  for (const Setting& change : changes) spec.changes.push_back(change.value);
  return spec;
}

}  // namespace heddle::device
