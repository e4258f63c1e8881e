// Allocating and freeing device, pinned, registered and managed memory.
#include "api/cuda/memory.h"

#include "driver/graph/capture.h"

namespace heddle::api {
namespace {

using driver::MemoryKind;
using driver::Origin;

// Freeing waits for the work that might use the memory, as on the card.
void wait_and_release(const driver::Allocation& allocation) {
  driver::Context& owner = allocation.context != nullptr ? *allocation.context : context();
  owner.synchronize();
  driver::release(allocation);
}

std::shared_ptr<driver::Allocation> host_allocation_at(void* pointer) {
  context();
  auto allocation = allocation_at(address_of(pointer));
  require(allocation->kind != MemoryKind::Device);
  return allocation;
}

}  // namespace

std::shared_ptr<driver::Allocation> allocation_at(CUdeviceptr address, CUresult if_none) {
  auto allocation = platform().allocations.find(address);
  require(allocation != nullptr, if_none);
  return allocation;
}

std::shared_ptr<driver::Allocation> allocation_from(CUdeviceptr address) {
  auto allocation = allocation_at(address);
  require(allocation->address == address);
  return allocation;
}

bool is_freeable(const driver::Allocation& allocation) {
  if (allocation.origin == Origin::Allocated) return allocation.kind != MemoryKind::Pinned;
  return allocation.origin == Origin::Pooled || allocation.origin == Origin::Graph ||
         allocation.origin == Origin::ImportedFromPool;
}

void cuMemGetInfo(size_t* free, size_t* total) {
  const driver::Gpu& card = context().gpu();
  store_if_wanted(free, card.free_bytes());
  store_if_wanted(total, card.spec().memory_bytes);
}

void cuMemAlloc(CUdeviceptr* address, size_t size) {
  driver::check_unsafe_call();
  driver::Context& owner = context();
  require(address != nullptr);
  *address = driver::allocate(owner, MemoryKind::Device, size)->address;
}

void cuMemAllocPitch(CUdeviceptr* address, size_t* pitch, size_t width, size_t height,
                     unsigned element_size) {
  const size_t unit = context().gpu().attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
  require(pitch != nullptr && (element_size == 4 || element_size == 8 || element_size == 16));
  const size_t row = driver::checked_size(1, width, unit - 1) / unit * unit;
  api::cuMemAlloc(address, driver::checked_size(row, height, 0, CUDA_ERROR_OUT_OF_MEMORY));
  *pitch = row;
}

void cuMemAllocManaged(CUdeviceptr* address, size_t size, unsigned flags) {
  driver::check_unsafe_call();
  driver::Context& owner = context();
  require(address != nullptr && (flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST));
  *address = driver::allocate(owner, MemoryKind::Managed, size)->address;
}

void cuMemFree(CUdeviceptr address) {
  driver::announce_free(address);
  driver::check_unsafe_call();
  if (in_runtime_call() || bound_context() != nullptr) context();
  if (address == 0) return;
  const auto allocation = allocation_from(address);
  require(is_freeable(*allocation));
  if (allocation->origin == Origin::Pooled) {
    // This one does not wait. Work in flight keeps the memory, as it would keep the pool's on the card.
    static_cast<driver::Pool&>(*allocation->source).free(*context().streams().join(), *allocation);
  } else {
    wait_and_release(*allocation);
  }
}

void cuMemGetAddressRange(CUdeviceptr* base, size_t* size, CUdeviceptr address) {
  context();
  const auto allocation = allocation_at(address, CUDA_ERROR_NOT_FOUND);
  store_if_wanted(base, allocation->address);
  store_if_wanted(size, allocation->size);
}

void cuMemAllocHost(void** pointer, size_t size) { api::cuMemHostAlloc(pointer, size, 0); }

void cuMemHostAlloc(void** pointer, size_t size, unsigned flags) {
  driver::check_unsafe_call();
  constexpr unsigned kFlags =
      CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED;
  driver::Context& owner = context();
  require(pointer != nullptr && (flags & ~kFlags) == 0);
  *pointer =
      size == 0 ? nullptr : pointer_to(driver::allocate(owner, MemoryKind::Pinned, size, flags)->address);
}

void cuMemFreeHost(void* pointer) {
  driver::announce_free(address_of(pointer));
  driver::check_unsafe_call();
  context();
  if (pointer == nullptr) return;
  const auto allocation = allocation_from(address_of(pointer));
  require(allocation->origin == Origin::Allocated && allocation->kind == MemoryKind::Pinned);
  wait_and_release(*allocation);
}

void cuMemHostRegister(void* pointer, size_t size, unsigned flags) {
  driver::check_unsafe_call();
  constexpr unsigned kFlags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP |
                              CU_MEMHOSTREGISTER_IOMEMORY | CU_MEMHOSTREGISTER_READ_ONLY;
  driver::Context& owner = context();
  require((flags & ~kFlags) == 0);
  driver::register_host_memory(owner, address_of(pointer), size, flags);
}

void cuMemHostUnregister(void* pointer) {
  driver::announce_free(address_of(pointer));
  driver::check_unsafe_call();
  context();
  require(pointer != nullptr);
  const auto allocation = allocation_at(address_of(pointer), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
  require(allocation->origin == Origin::Registered && allocation->address == address_of(pointer));
  wait_and_release(*allocation);
}

void cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  require(host_allocation_at(pointer)->kind == MemoryKind::Pinned && flags == 0);
  deref(address) = address_of(pointer);
}

// With unified addressing, all pinned memory is mapped.
void cuMemHostGetFlags(unsigned* flags, void* pointer) {
  deref(flags) = host_allocation_at(pointer)->flags | CU_MEMHOSTALLOC_DEVICEMAP;
}

}  // namespace heddle::api
