#include "device/spec_keys.h"

#include <cuda.h>

namespace heddle::device {

#define ATTR(name) CU_DEVICE_ATTRIBUTE_##name
#define VERBATIM(name) \
  SpecKey { "attributes." #name, Number, {ATTR(name)}, std::numeric_limits<int>::min() }

namespace {

std::vector<SpecKey> property_keys() {
  using enum SpecKey::Kind;
  return {
      {"compute_capability", Number, {ATTR(COMPUTE_CAPABILITY_MAJOR), ATTR(COMPUTE_CAPABILITY_MINOR)}, 0, 9},

      {"sm.count", Number, {ATTR(MULTIPROCESSOR_COUNT)}, 1, 4096},
      {"sm.clock_khz", Number, {ATTR(CLOCK_RATE)}, 1},
      {"sm.max_threads", Number, {ATTR(MAX_THREADS_PER_MULTIPROCESSOR)}, 32, 65536},
      {"sm.max_blocks", Number, {ATTR(MAX_BLOCKS_PER_MULTIPROCESSOR)}, 1, 2048},
      {"sm.registers", Number, {ATTR(MAX_REGISTERS_PER_MULTIPROCESSOR)}, 1024},
      {"sm.shared_memory", Size, {ATTR(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)}, 0, 256 << 10},

      {"block.max_threads", Number, {ATTR(MAX_THREADS_PER_BLOCK)}, 32, 1024},
      {"block.max_extent",
       Number,
       {ATTR(MAX_BLOCK_DIM_X), ATTR(MAX_BLOCK_DIM_Y), ATTR(MAX_BLOCK_DIM_Z)},
       1,
       1024},
      {"block.registers", Number, {ATTR(MAX_REGISTERS_PER_BLOCK)}, 1024},
      {"block.shared_memory", Size, {ATTR(MAX_SHARED_MEMORY_PER_BLOCK)}},
      {"block.reserved_shared_memory", Size, {ATTR(RESERVED_SHARED_MEMORY_PER_BLOCK)}},
      {"block.shared_allocation_unit", Size, {}, 1, 65536},

      {"cluster.max_blocks", Number, {}, 0, 16},
      {"cluster.max_blocks_nonportable", Number, {}, 0, 16},
      {"cluster.max_blocks_per_sm", Number, {}, 1, 1024},

      {"grid.max_extent", Number, {ATTR(MAX_GRID_DIM_X), ATTR(MAX_GRID_DIM_Y), ATTR(MAX_GRID_DIM_Z)}, 1},

      {"memory.size", Size, {}, kMinMemoryBytes, kMaxMemoryBytes},
      {"memory.clock_khz", Number, {ATTR(MEMORY_CLOCK_RATE)}, 1},
      {"memory.bus_bits", Number, {ATTR(GLOBAL_MEMORY_BUS_WIDTH)}, 1},
      {"memory.ecc", Flag, {ATTR(ECC_ENABLED)}},
      {"memory.integrated", Flag, {ATTR(INTEGRATED)}},
      {"memory.constant_size", Size, {ATTR(TOTAL_CONSTANT_MEMORY)}},
      {"memory.max_pitch", Size, {ATTR(MAX_PITCH)}},

      {"l2.size", Size, {ATTR(L2_CACHE_SIZE)}},
      {"l2.max_persisting_size", Size, {ATTR(MAX_PERSISTING_L2_CACHE_SIZE)}},
      {"l2.max_access_policy_window", Size, {ATTR(MAX_ACCESS_POLICY_WINDOW_SIZE)}},

      {"streams.priority_levels", Number, {}, 1, 256},
      {"streams.copy_engines", Number, {ATTR(ASYNC_ENGINE_COUNT)}},

      {"texture.alignment", Size, {ATTR(TEXTURE_ALIGNMENT)}, 1},
      {"texture.pitch_alignment", Size, {ATTR(TEXTURE_PITCH_ALIGNMENT)}, 1},
      {"texture.max_1d", Number, {ATTR(MAXIMUM_TEXTURE1D_WIDTH)}},
      {"texture.max_1d_layered",
       Number,
       {ATTR(MAXIMUM_TEXTURE1D_LAYERED_WIDTH), ATTR(MAXIMUM_TEXTURE1D_LAYERED_LAYERS)}},
      {"texture.max_1d_linear", Number, {ATTR(MAXIMUM_TEXTURE1D_LINEAR_WIDTH)}},
      {"texture.max_1d_mipmapped", Number, {ATTR(MAXIMUM_TEXTURE1D_MIPMAPPED_WIDTH)}},
      {"texture.max_2d", Number, {ATTR(MAXIMUM_TEXTURE2D_WIDTH), ATTR(MAXIMUM_TEXTURE2D_HEIGHT)}},
      {"texture.max_2d_gather",
       Number,
       {ATTR(MAXIMUM_TEXTURE2D_GATHER_WIDTH), ATTR(MAXIMUM_TEXTURE2D_GATHER_HEIGHT)}},
      {"texture.max_2d_layered",
       Number,
       {ATTR(MAXIMUM_TEXTURE2D_LAYERED_WIDTH), ATTR(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT),
        ATTR(MAXIMUM_TEXTURE2D_LAYERED_LAYERS)}},
      {"texture.max_2d_linear",
       Number,
       {ATTR(MAXIMUM_TEXTURE2D_LINEAR_WIDTH), ATTR(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT),
        ATTR(MAXIMUM_TEXTURE2D_LINEAR_PITCH)}},
      {"texture.max_2d_mipmapped",
       Number,
       {ATTR(MAXIMUM_TEXTURE2D_MIPMAPPED_WIDTH), ATTR(MAXIMUM_TEXTURE2D_MIPMAPPED_HEIGHT)}},
      {"texture.max_3d",
       Number,
       {ATTR(MAXIMUM_TEXTURE3D_WIDTH), ATTR(MAXIMUM_TEXTURE3D_HEIGHT), ATTR(MAXIMUM_TEXTURE3D_DEPTH)}},
      {"texture.max_3d_alternate",
       Number,
       {ATTR(MAXIMUM_TEXTURE3D_WIDTH_ALTERNATE), ATTR(MAXIMUM_TEXTURE3D_HEIGHT_ALTERNATE),
        ATTR(MAXIMUM_TEXTURE3D_DEPTH_ALTERNATE)}},
      {"texture.max_cubemap", Number, {ATTR(MAXIMUM_TEXTURECUBEMAP_WIDTH)}},
      {"texture.max_cubemap_layered",
       Number,
       {ATTR(MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH), ATTR(MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS)}},

      {"surface.alignment", Size, {ATTR(SURFACE_ALIGNMENT)}, 1},
      {"surface.max_1d", Number, {ATTR(MAXIMUM_SURFACE1D_WIDTH)}},
      {"surface.max_1d_layered",
       Number,
       {ATTR(MAXIMUM_SURFACE1D_LAYERED_WIDTH), ATTR(MAXIMUM_SURFACE1D_LAYERED_LAYERS)}},
      {"surface.max_2d", Number, {ATTR(MAXIMUM_SURFACE2D_WIDTH), ATTR(MAXIMUM_SURFACE2D_HEIGHT)}},
      {"surface.max_2d_layered",
       Number,
       {ATTR(MAXIMUM_SURFACE2D_LAYERED_WIDTH), ATTR(MAXIMUM_SURFACE2D_LAYERED_HEIGHT),
        ATTR(MAXIMUM_SURFACE2D_LAYERED_LAYERS)}},
      {"surface.max_3d",
       Number,
       {ATTR(MAXIMUM_SURFACE3D_WIDTH), ATTR(MAXIMUM_SURFACE3D_HEIGHT), ATTR(MAXIMUM_SURFACE3D_DEPTH)}},
      {"surface.max_cubemap", Number, {ATTR(MAXIMUM_SURFACECUBEMAP_WIDTH)}},
      {"surface.max_cubemap_layered",
       Number,
       {ATTR(MAXIMUM_SURFACECUBEMAP_LAYERED_WIDTH), ATTR(MAXIMUM_SURFACECUBEMAP_LAYERED_LAYERS)}},

      {"limits.stack_size", Size, {}, 0, 512 << 10},
      {"limits.printf_fifo_size", Size},
      {"limits.malloc_heap_size", Size},
      {"limits.pending_launches", Number},
      {"limits.l2_fetch_granularity", Size},
      {"limits.persisting_l2_size", Size},

      VERBATIM(CAN_FLUSH_REMOTE_WRITES),
      VERBATIM(CAN_MAP_HOST_MEMORY),
      VERBATIM(CAN_TEX2D_GATHER),
      VERBATIM(CAN_USE_64_BIT_STREAM_MEM_OPS),
      VERBATIM(CAN_USE_64_BIT_STREAM_MEM_OPS_V1),
      VERBATIM(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM),
      VERBATIM(CAN_USE_STREAM_MEM_OPS_V1),
      VERBATIM(CAN_USE_STREAM_WAIT_VALUE_NOR),
      VERBATIM(CAN_USE_STREAM_WAIT_VALUE_NOR_V1),
      VERBATIM(COMPUTE_MODE),
      VERBATIM(COMPUTE_PREEMPTION_SUPPORTED),
      VERBATIM(CONCURRENT_KERNELS),
      VERBATIM(CONCURRENT_MANAGED_ACCESS),
      VERBATIM(COOPERATIVE_LAUNCH),
      VERBATIM(COOPERATIVE_MULTI_DEVICE_LAUNCH),
      VERBATIM(D3D12_CIG_SUPPORTED),
      VERBATIM(DEFERRED_MAPPING_CUDA_ARRAY_SUPPORTED),
      VERBATIM(DIRECT_MANAGED_MEM_ACCESS_FROM_HOST),
      VERBATIM(DMA_BUF_SUPPORTED),
      VERBATIM(GENERIC_COMPRESSION_SUPPORTED),
      VERBATIM(GLOBAL_L1_CACHE_SUPPORTED),
      VERBATIM(GPU_DIRECT_RDMA_FLUSH_WRITES_OPTIONS),
      VERBATIM(GPU_DIRECT_RDMA_SUPPORTED),
      VERBATIM(GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED),
      VERBATIM(GPU_DIRECT_RDMA_WRITES_ORDERING),
      VERBATIM(GPU_PCI_DEVICE_ID),
      VERBATIM(GPU_PCI_SUBSYSTEM_ID),
      VERBATIM(HANDLE_TYPE_FABRIC_SUPPORTED),
      VERBATIM(HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED),
      VERBATIM(HANDLE_TYPE_WIN32_HANDLE_SUPPORTED),
      VERBATIM(HANDLE_TYPE_WIN32_KMT_HANDLE_SUPPORTED),
      VERBATIM(HOST_ALLOC_DMA_BUF_SUPPORTED),
      VERBATIM(HOST_MEMORY_POOLS_SUPPORTED),
      VERBATIM(HOST_NATIVE_ATOMIC_SUPPORTED),
      VERBATIM(HOST_NUMA_ID),
      VERBATIM(HOST_NUMA_MEMORY_POOLS_SUPPORTED),
      VERBATIM(HOST_NUMA_MULTINODE_IPC_SUPPORTED),
      VERBATIM(HOST_NUMA_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED),
      VERBATIM(HOST_REGISTER_SUPPORTED),
      VERBATIM(HOST_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED),
      VERBATIM(IPC_EVENT_SUPPORTED),
      VERBATIM(KERNEL_EXEC_TIMEOUT),
      VERBATIM(LOCAL_L1_CACHE_SUPPORTED),
      VERBATIM(MANAGED_MEMORY),
      VERBATIM(MEMORY_POOLS_SUPPORTED),
      VERBATIM(MEMPOOL_SUPPORTED_HANDLE_TYPES),
      VERBATIM(MEM_DECOMPRESS_ALGORITHM_MASK),
      VERBATIM(MEM_DECOMPRESS_MAXIMUM_LENGTH),
      VERBATIM(MEM_SYNC_DOMAIN_COUNT),
      VERBATIM(MPS_ENABLED),
      VERBATIM(MULTICAST_SUPPORTED),
      VERBATIM(MULTI_GPU_BOARD),
      VERBATIM(MULTI_GPU_BOARD_GROUP_ID),
      VERBATIM(NUMA_CONFIG),
      VERBATIM(NUMA_ID),
      VERBATIM(ONLY_PARTIAL_HOST_NATIVE_ATOMIC_SUPPORTED),
      VERBATIM(PAGEABLE_MEMORY_ACCESS),
      VERBATIM(PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES),
      VERBATIM(PCI_BUS_ID),
      VERBATIM(PCI_DEVICE_ID),
      VERBATIM(PCI_DOMAIN_ID),
      VERBATIM(READ_ONLY_HOST_REGISTER_SUPPORTED),
      VERBATIM(SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO),
      VERBATIM(SPARSE_CUDA_ARRAY_SUPPORTED),
      VERBATIM(TCC_DRIVER),
      VERBATIM(TENSOR_MAP_ACCESS_SUPPORTED),
      VERBATIM(TIMELINE_SEMAPHORE_INTEROP_SUPPORTED),
      VERBATIM(UNIFIED_ADDRESSING),
      VERBATIM(UNIFIED_FUNCTION_POINTERS),
      VERBATIM(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED),
      VERBATIM(VULKAN_CIG_SUPPORTED),
  };
}

}  // namespace

std::span<const SpecKey> spec_keys() {
  // Never destroyed, since a program may make its first CUDA call from a static destructor.
  static const auto* const keys = [] {
    auto* all = new std::vector<SpecKey>(property_keys());
    for (SpecKey& key : timing_keys()) all->push_back(std::move(key));
    return all;
  }();
  return *keys;
}

}  // namespace heddle::device
