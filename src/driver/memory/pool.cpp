#include "driver/memory/pool.h"

#include <algorithm>

#include "driver/context.h"
#include "driver/memory/host.h"
#include "driver/observer.h"
#include "driver/platform.h"
#include "driver/stream/stream.h"

namespace heddle::driver {
namespace {

// The step in which the driver's pools grow and shrink.
constexpr uint64_t kReservationStep = 16 * kPageSize;

uint64_t rounded(uint64_t size) { return device::align_up(size, Arena::kGranularity); }

MemoryKind kind_of(const Gpu* gpu, const CUmemPoolProps& properties) {
  if (properties.allocType == CU_MEM_ALLOCATION_TYPE_MANAGED) return MemoryKind::Managed;
  return gpu != nullptr ? MemoryKind::Device : MemoryKind::Pinned;
}

Reach first_reach(Gpu* gpu, MemoryKind kind) {
  if (kind == MemoryKind::Managed) return platform().reach_of_all();
  return gpu != nullptr ? Reach{{gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}} : Reach{};
}

}  // namespace

Pool::Pool(Gpu* gpu, const CUmemPoolProps& properties, Role role)
    : gpu_(gpu),
      properties_(properties),
      role_(role),
      kind_(kind_of(gpu, properties)),
      arena_(kind_ == MemoryKind::Device ? Side::Device : Side::Host,
             kind_ == MemoryKind::Device ? gpu : nullptr, first_reach(gpu, kind_),
             properties.handleTypes != CU_MEM_HANDLE_TYPE_NONE),
      attributes_{{CU_MEMPOOL_ATTR_REUSE_FOLLOW_EVENT_DEPENDENCIES, 1},
                  {CU_MEMPOOL_ATTR_REUSE_ALLOW_OPPORTUNISTIC, 1},
                  {CU_MEMPOOL_ATTR_REUSE_ALLOW_INTERNAL_DEPENDENCIES, 1},
                  {CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 0},
                  {CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, 0},
                  {CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH, 0},
                  {CU_MEMPOOL_ATTR_USED_MEM_CURRENT, 0},
                  {CU_MEMPOOL_ATTR_USED_MEM_HIGH, 0}} {}

Address Pool::allocate(Stream& stream, uint64_t size) {
  require(role_ != Role::Imported);
  require(rounded(size) >= size, CUDA_ERROR_OUT_OF_MEMORY);
  if (properties_.maxSize != 0) {
    const uint64_t most = device::align_up(properties_.maxSize, kReservationStep);
    require(size <= most - std::min(most, attribute(CU_MEMPOOL_ATTR_USED_MEM_CURRENT)),
            CUDA_ERROR_OUT_OF_MEMORY);
  }
  Address address = platform().addresses.is_spaced() ? 0 : take_pending(stream, size);
  if (address == 0) address = take_fresh(stream, size);
  add_use(size);
  const auto allocation = platform().allocations.add({.address = address,
                                                      .size = size,
                                                      .kind = kind_,
                                                      .origin = Origin::Pooled,
                                                      .gpu = gpu_ != nullptr ? gpu_ : &stream.context().gpu(),
                                                      .arena = &arena_,
                                                      .source = shared_from_this()});
  if (observer != nullptr) observer->allocated(*allocation, stream.mark());
  return address;
}

Address Pool::take_pending(const Stream& stream, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const auto found = pending_.lower_bound({stream.id(), rounded(size), 0});
  if (found == pending_.end()) return 0;
  const auto [stream_id, found_size, allocation_id] = found->first;
  if (stream_id != stream.id() || found_size / 2 > rounded(size)) return 0;
  return pending_.extract(found).mapped();
}

Address Pool::take_fresh(Stream& stream, uint64_t size) {
  if (kind_ == MemoryKind::Pinned) require_host_memory(size);
  try {
    return arena_.allocate(size);
  } catch (const Refusal&) {
    if (const std::lock_guard lock(mutex_); pending_.empty()) throw;
  }
  // The card would make the stream wait for memory that is about to be freed.
  stream.context().streams().drain();
  return arena_.allocate(size);
}

void Pool::add_use(uint64_t size) {
  const std::lock_guard lock(mutex_);
  const auto raise = [&](CUmemPool_attribute which, uint64_t to) {
    return attributes_[which] = std::max(attributes_[which], to);
  };
  const uint64_t used = attributes_[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += size;
  raise(CU_MEMPOOL_ATTR_USED_MEM_HIGH, used);
  raise(CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH,
        raise(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, device::align_up(used, kReservationStep)));
}

void Pool::free(Stream& stream, const Allocation& allocation) {
  require(platform().allocations.remove(allocation));
  const PendingFree pending{stream.id(), rounded(allocation.size), allocation.id};
  {
    const std::lock_guard lock(mutex_);
    attributes_[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= allocation.size;
    pending_.emplace(pending, allocation.address);
  }
  stream.submit(
      Free{allocation.address, [pool = shared_from_this(), pending] { pool->finish_free(pending); }});
}

void Pool::finish_free(const PendingFree& pending) {
  const std::lock_guard lock(mutex_);
  if (const auto untaken = pending_.extract(pending)) arena_.free(untaken.mapped());
}

void Pool::free_now(const Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  attributes_[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= allocation.size;
  arena_.free(allocation.address);
}

uint64_t Pool::attribute(CUmemPool_attribute which) const {
  const std::lock_guard lock(mutex_);
  const auto found = attributes_.find(which);
  require(found != attributes_.end());
  return found->second;
}

void Pool::set_attribute(CUmemPool_attribute which, uint64_t value) {
  const std::lock_guard lock(mutex_);
  require(attributes_.contains(which) && which != CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT &&
          which != CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
  if (which == CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH || which == CU_MEMPOOL_ATTR_USED_MEM_HIGH) {
    require(value == 0);
    value = attributes_[which == CU_MEMPOOL_ATTR_USED_MEM_HIGH ? CU_MEMPOOL_ATTR_USED_MEM_CURRENT
                                                               : CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT];
  }
  attributes_[which] = value;
}

void Pool::trim_to(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  uint64_t& reserved = attributes_[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT];
  const uint64_t kept = std::max(bytes, attributes_[CU_MEMPOOL_ATTR_USED_MEM_CURRENT]);
  reserved = device::align_up(std::min(reserved, kept), kReservationStep);
}

std::shared_ptr<Pool> Pools::default_pool(CUmemAllocationType type) {
  const std::lock_guard lock(mutex_);
  auto& pool = defaults_[type];
  if (!pool) pool = create({.allocType = type}, Pool::Role::Default);
  return pool;
}

std::shared_ptr<Pool> Pools::current(CUmemAllocationType type) {
  const std::lock_guard lock(mutex_);
  const auto& chosen = current_[type];
  return chosen && chosen->is_open() ? chosen : default_pool(type);
}

void Pools::set_current(std::shared_ptr<Pool> pool, CUmemAllocationType type) {
  require(pool->gpu() == gpu_ && pool->properties().allocType == type);
  const std::lock_guard lock(mutex_);
  current_[type] = std::move(pool);
}

std::shared_ptr<Pool> Pools::create(const CUmemPoolProps& properties, Pool::Role role) {
  auto pool = open<Pool>(gpu_, properties, role);
  const std::lock_guard lock(mutex_);
  std::erase_if(all_, [](const auto& other) { return other.expired(); });
  all_.push_back(pool);
  return pool;
}

void Pools::trim_to_thresholds() {
  const std::lock_guard lock(mutex_);
  for (const auto& entry : all_) {
    if (const auto pool = entry.lock()) pool->trim_to_threshold();
  }
}

}  // namespace heddle::driver
