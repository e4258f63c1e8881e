// What the driver reports, and what only NVIDIA's documents say of an architecture.
#include <cuda.h>

#include "device/spec_keys.h"
#include "gpu.h"
#include "sheet.h"

namespace calibrate {
namespace {

void query_attributes(Sheet& sheet) {
  CHECK(cuInit(0));
  for (const heddle::device::SpecKey& key : heddle::device::spec_keys()) {
    std::vector<double> values;
    for (const int number : key.attributes) {
      int value = 0;
      CHECK(cuDeviceGetAttribute(&value, static_cast<CUdevice_attribute>(number), 0));
      values.push_back(value);
    }
    if (!values.empty()) sheet.reported(key.name, values);
  }
  const std::string reason = "made up, as the real one identifies a board";
  sheet.stated("attributes.PCI_BUS_ID", {1}, reason);
  sheet.stated("attributes.PCI_DEVICE_ID", {0}, reason);
  sheet.stated("attributes.PCI_DOMAIN_ID", {0}, reason);
  sheet.stated("attributes.GPU_PCI_SUBSYSTEM_ID", {0x10de}, reason);
}

void query_limits(Sheet& sheet) {
  size_t free = 0, total = 0;
  CHECK(cudaMemGetInfo(&free, &total));
  sheet.reported("memory.size", {static_cast<double>(total)});
  int least = 0, greatest = 0;
  CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  sheet.reported("streams.priority_levels", {least - greatest + 1.0});
  for (const auto& [key, limit] : {std::pair{"limits.stack_size", cudaLimitStackSize},
                                   {"limits.printf_fifo_size", cudaLimitPrintfFifoSize},
                                   {"limits.malloc_heap_size", cudaLimitMallocHeapSize},
                                   {"limits.pending_launches", cudaLimitDevRuntimePendingLaunchCount},
                                   {"limits.l2_fetch_granularity", cudaLimitMaxL2FetchGranularity},
                                   {"limits.persisting_l2_size", cudaLimitPersistingL2CacheSize}}) {
    size_t value = 0;
    if (cudaDeviceGetLimit(&value, limit) != cudaSuccess) cudaGetLastError();  // the card has no such thing
    sheet.reported(key, {static_cast<double>(value)});
  }
}

void state_architecture(Sheet& sheet) {
  constexpr bool kHasClusters = ARCHITECTURE >= 90;
  sheet.stated("cluster.max_blocks", {kHasClusters ? 8 : 0});
  sheet.stated("cluster.max_blocks_nonportable", {kHasClusters ? 16 : 0});
  sheet.stated("cluster.max_blocks_per_sm", {8});
  sheet.stated("block.shared_allocation_unit", {ARCHITECTURE >= 80 ? 128 : 256});
  sheet.stated("sm.schedulers", {kSchedulers});
  sheet.stated("shared.banks", {32});
  sheet.stated("dram.channels", {static_cast<double>(attribute(cudaDevAttrGlobalMemoryBusWidth) / 64)},
               "one for each 64 bits of the bus");
  sheet.stated("l1.line_size", {kLine});
  sheet.stated("l1.sector_size", {kSector});
  sheet.stated("nvlink.gbps",
               {ARCHITECTURE == 90   ? 450
                : ARCHITECTURE == 80 ? 300
                                     : 0},
               "data sheet, of an SXM board");

  // Shared memory can take all of L1 but this much.
  const double shared_bytes = attribute(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  sheet.stated("l1.size", {shared_bytes + (ARCHITECTURE >= 80 ? 28 : 32) * kKiB});
  std::vector<double> carveouts;
  for (const double kibibytes : {0, 8, 16, 32, 64, 100, 132, 164, 196, 228}) {
    if (kibibytes * kKiB <= shared_bytes && (ARCHITECTURE >= 80 || kibibytes >= 32))
      carveouts.push_back(kibibytes * kKiB);
  }
  sheet.stated("l1.carveouts", carveouts);
}

const Topic topic("properties", [](Sheet& sheet) {
  query_attributes(sheet);
  query_limits(sheet);
  state_architecture(sheet);
});

}  // namespace
}  // namespace calibrate
