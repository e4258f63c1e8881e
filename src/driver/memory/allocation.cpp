#include "driver/memory/allocation.h"

#include <algorithm>
#include <iterator>
#include <mutex>

#include "driver/context.h"
#include "driver/graph/memory.h"
#include "driver/memory/advice.h"
#include "driver/memory/host.h"
#include "driver/memory/pool.h"
#include "driver/observer.h"
#include "driver/pace.h"
#include "driver/platform.h"

namespace heddle::driver {
namespace {

// The first allocation that ends after the address.
auto first_after(const auto& allocations, Address address) {
  const auto next = allocations.upper_bound(address);
  return next != allocations.begin() && std::prev(next)->second->end() > address ? std::prev(next) : next;
}

Arena& arena_for(Gpu& gpu, MemoryKind kind) {
  if (kind == MemoryKind::Device) return gpu.arena();
  return kind == MemoryKind::Pinned ? platform().pinned : platform().managed;
}

std::shared_ptr<Allocation> place(Allocation allocation, uint64_t alignment) {
  allocation.arena = &arena_for(*allocation.gpu, allocation.kind);
  allocation.address = allocation.arena->allocate(allocation.size, alignment);
  return platform().allocations.add(std::move(allocation));
}

}  // namespace

std::span<std::byte> Allocation::bytes() const { return {platform().addresses.bytes(address), size}; }

std::shared_ptr<Allocation> Allocations::add(Allocation allocation, CUresult if_overlapping) {
  if (allocation.kind == MemoryKind::Managed) {
    allocation.advice = std::make_shared<Advice>();
    allocation.synchronous_operations = true;
  }
  auto added = std::make_shared<Allocation>(std::move(allocation));
  std::unique_lock lock(mutex_);
  const auto next = first_after(allocations_, added->address);
  require(next == allocations_.end() || next->first >= added->end(), if_overlapping);
  added->id = ++last_id_;
  allocations_.emplace_hint(next, added->address, added);
  lock.unlock();
  if (pace() != nullptr && added->kind != MemoryKind::Device) pace()->host_can_watch();
  // These two are told with their place in a stream's order.
  if (observer != nullptr && added->origin != Origin::Pooled && added->origin != Origin::Graph) {
    observer->allocated(*added, nullptr);
  }
  return added;
}

bool Allocations::remove(const Allocation& allocation) {
  const std::unique_lock lock(mutex_);
  const auto found = allocations_.find(allocation.address);
  if (found == allocations_.end() || found->second.get() != &allocation) return false;
  allocations_.erase(found);
  return true;
}

std::shared_ptr<Allocation> Allocations::find(Address address) const {
  const std::shared_lock lock(mutex_);
  const auto found = first_after(allocations_, address);
  return found != allocations_.end() && found->first <= address ? found->second : nullptr;
}

std::vector<std::shared_ptr<Allocation>> Allocations::within(Address start, uint64_t size) const {
  const Address end = start + std::min(size, ~start);
  std::vector<std::shared_ptr<Allocation>> found;
  const std::shared_lock lock(mutex_);
  for (auto next = first_after(allocations_, start); next != allocations_.end() && next->first < end;
       ++next) {
    found.push_back(next->second);
  }
  return found;
}

std::shared_ptr<Allocation> allocate(Context& context, MemoryKind kind, uint64_t size, unsigned flags) {
  require(size != 0);
  if (kind == MemoryKind::Pinned) require_host_memory(size);
  return place({.size = size, .kind = kind, .gpu = &context.gpu(), .context = &context, .flags = flags},
               Arena::kGranularity);
}

void register_host_memory(Context& context, Address start, uint64_t size, unsigned flags) {
  require(start != 0 && size != 0 && !platform().addresses.contains(start) && host_has_mapped(start, size));
  platform().allocations.add({.address = start,
                              .size = size,
                              .kind = MemoryKind::Pinned,
                              .origin = Origin::Registered,
                              .gpu = &context.gpu(),
                              .context = &context,
                              .flags = flags},
                             CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  const bool read_only = (flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0;
  for (Gpu& gpu : platform().gpus) {
    gpu.set_access(start, size,
                   read_only ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
  }
}

void announce_free(Address address) {
  if (observer != nullptr && address != 0) observer->freeing(address);
}

void release(const Allocation& allocation) {
  if (observer != nullptr) observer->freed(allocation);
  release_in_order(allocation);
}

void release_in_order(const Allocation& allocation) {
  if (allocation.origin == Origin::Registered) {
    for (Gpu& gpu : platform().gpus) {
      gpu.set_access(allocation.address, allocation.size, CU_MEM_ACCESS_FLAGS_PROT_NONE);
    }
  }
  if (!platform().allocations.remove(allocation)) return;
  if (allocation.origin == Origin::Pooled) {
    static_cast<Pool&>(*allocation.source).free_now(allocation);
  } else if (allocation.origin == Origin::Graph) {
    end_graph_allocation(allocation);
  } else if (allocation.arena != nullptr) {
    allocation.arena->free(allocation.address);
  }
}

Buffer::Buffer(Context& context, MemoryKind kind, uint64_t size, Purpose purpose, uint64_t alignment,
               std::string name)
    : allocation_(place({.size = std::max<uint64_t>(size, 1),
                         .kind = kind,
                         .origin = Origin::Internal,
                         .gpu = &context.gpu(),
                         .purpose = purpose,
                         .name = std::move(name)},
                        alignment)) {}

}  // namespace heddle::driver
