// Stream-ordered allocation and its pools.
#include "driver/memory/pool.h"

#include "api/cuda/graph.h"
#include "api/cuda/memory.h"
#include "driver/graph/capture.h"
#include "driver/graph/memory.h"

namespace heddle::api {
namespace {

using driver::Pool;

driver::Pools& pools_at(const CUmemLocation& location, CUmemAllocationType type) {
  const bool managed = type == CU_MEM_ALLOCATION_TYPE_MANAGED;
  require((managed || type == CU_MEM_ALLOCATION_TYPE_PINNED) &&
          location.type != CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT);
  const bool anywhere = managed && location.type == CU_MEM_LOCATION_TYPE_NONE;
  driver::Gpu* owner = anywhere ? nullptr : gpu_at(location, CUDA_ERROR_INVALID_VALUE);
  return owner != nullptr ? owner->pools() : platform().host_pools;
}

// The other attributes are 64 bits wide.
bool is_int(CUmemPool_attribute attribute) { return attribute < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; }

}  // namespace

std::shared_ptr<Pool> pool(CUmemoryPool handle) {
  platform();
  return driver::find<Pool>(handle, CUDA_ERROR_INVALID_VALUE);
}

void cuDeviceGetDefaultMemPool(CUmemoryPool* handle, CUdevice device) {
  deref(handle) = gpu(device).pools().default_pool()->handle<CUmemoryPool>();
}

void cuDeviceGetMemPool(CUmemoryPool* handle, CUdevice device) {
  deref(handle) = gpu(device).pools().current()->handle<CUmemoryPool>();
}

void cuDeviceSetMemPool(CUdevice device, CUmemoryPool handle) {
  gpu(device).pools().set_current(pool(handle));
}

void cuMemGetDefaultMemPool(CUmemoryPool* handle, CUmemLocation* location, CUmemAllocationType type) {
  deref(handle) = pools_at(deref(location), type).default_pool(type)->handle<CUmemoryPool>();
}

void cuMemGetMemPool(CUmemoryPool* handle, CUmemLocation* location, CUmemAllocationType type) {
  deref(handle) = pools_at(deref(location), type).current(type)->handle<CUmemoryPool>();
}

void cuMemSetMemPool(CUmemLocation* location, CUmemAllocationType type, CUmemoryPool handle) {
  pools_at(deref(location), type).set_current(pool(handle), type);
}

void cuMemPoolCreate(CUmemoryPool* handle, const CUmemPoolProps* properties) {
  driver::Pools& pools = pools_at(deref(properties).location, properties->allocType);
  require(handle != nullptr &&
          (properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED || properties->handleTypes == 0));
  require(properties->handleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, CUDA_ERROR_NOT_SUPPORTED);
  *handle = pools.create(*properties, Pool::Role::Created)->handle<CUmemoryPool>();
}

void cuMemPoolDestroy(CUmemoryPool handle) {
  const auto destroyed = pool(handle);
  require(destroyed->role() != Pool::Role::Default);
  destroyed->close();
}

void cuMemPoolTrimTo(CUmemoryPool handle, size_t bytes) { pool(handle)->trim_to(bytes); }

void cuMemPoolGetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  const uint64_t found = pool(handle)->attribute(attribute);
  if (is_int(attribute)) {
    deref(static_cast<int*>(value)) = static_cast<int>(found);
  } else {
    deref(static_cast<uint64_t*>(value)) = found;
  }
}

void cuMemPoolSetAttribute(CUmemoryPool handle, CUmemPool_attribute attribute, void* value) {
  pool(handle)->set_attribute(attribute, is_int(attribute) ? uint64_t{deref(static_cast<int*>(value)) != 0}
                                                           : deref(static_cast<uint64_t*>(value)));
}

void cuMemPoolSetAccess(CUmemoryPool handle, const CUmemAccessDesc* grants, size_t count) {
  const auto changed = pool(handle);
  for (const auto& [location, access] : elements(grants, count)) {
    driver::Gpu* accessor = gpu_at(location);
    require(is_valid(access));
    if (accessor == changed->gpu()) {
      require(access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE, CUDA_ERROR_INVALID_DEVICE);
    } else {
      changed->arena().set_access(deref(accessor), access);
    }
  }
}

void cuMemPoolGetAccess(CUmemAccess_flags* access, CUmemoryPool handle, CUmemLocation* location) {
  const auto asked = pool(handle);
  driver::Gpu* accessor = gpu_at(deref(location));
  deref(access) =
      accessor == asked->gpu() ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : asked->arena().access(deref(accessor));
}

void cuMemAllocAsync(CUdeviceptr* address, size_t size, CUstream queue) {
  const auto current = stream(queue)->context().gpu().pools().current();
  api::cuMemAllocFromPoolAsync(address, size, current->handle<CUmemoryPool>(), queue);
}

void cuMemAllocFromPoolAsync(CUdeviceptr* address, size_t size, CUmemoryPool handle, CUstream queue) {
  const auto orderer = stream(queue);
  const auto source = pool(handle);
  require(address != nullptr);
  *address = 0;
  if (size == 0 || capture_allocation(*orderer, *source, size, *address)) return;
  driver::check_unsafe_call();
  *address = source->allocate(*orderer, size);
}

void cuMemFreeAsync(CUdeviceptr address, CUstream queue) {
  driver::announce_free(address);
  const auto orderer = stream(queue);
  if (address == 0 || capture_free(*orderer, address)) return;
  driver::check_unsafe_call();
  const auto allocation = allocation_from(address);
  if (allocation->origin == driver::Origin::Graph)
    return driver::free_graph_allocation(*orderer, *allocation);
  if (allocation->origin == driver::Origin::Pooled) {
    static_cast<Pool&>(*allocation->source).free(*orderer, *allocation);
    return;
  }
  require(is_freeable(*allocation));
  require(allocation->kind == driver::MemoryKind::Device, CUDA_ERROR_NOT_SUPPORTED);
  orderer->submit(driver::Free{address, [allocation] { driver::release(*allocation); }});
}

}  // namespace heddle::api
