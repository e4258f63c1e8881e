#include "driver/memory/virtual_memory.h"

#include <sys/mman.h>

#include <bit>
#include <iterator>

#include "driver/platform.h"

namespace heddle::driver {
namespace {

bool is_whole_pages(Address start, uint64_t size) {
  return size != 0 && start % kPageSize == 0 && size % kPageSize == 0 && start + size > start;
}

// The last entry that starts at or before the address, or the end.
auto at_or_before(const auto& entries, Address address) {
  const auto after = entries.upper_bound(address);
  return after == entries.begin() ? entries.end() : std::prev(after);
}

}  // namespace

PhysicalMemory::PhysicalMemory(SharedFile file, const CUmemAllocationProp& properties, Gpu* home)
    : size_(file.size()), properties_(properties), home_(home), bytes_(file.map(nullptr)) {
  if (home_ != nullptr && !home_->charge(size_)) {
    munmap(bytes_, size_);
    refuse(CUDA_ERROR_OUT_OF_MEMORY);
  }
  if ((properties.requestedHandleTypes & CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) != 0) {
    file_.emplace(std::move(file));
  }
}

PhysicalMemory::~PhysicalMemory() {
  munmap(bytes_, size_);
  if (home_ != nullptr) home_->refund(size_);
}

int PhysicalMemory::export_descriptor() const {
  if (!file_) refuse();
  return file_->export_descriptor();
}

void PhysicalMemory::alias(std::byte* place, uint64_t size) const {
  // With an old size of zero, mremap makes a second mapping of shared pages.
  require(mremap(bytes_, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) != MAP_FAILED,
          CUDA_ERROR_OUT_OF_MEMORY);
}

void PhysicalMemory::release() {
  if (--references_ == 0) close();
}

Address VirtualMemory::reserve(uint64_t size, uint64_t alignment) {
  require(is_whole_pages(0, size) && (alignment == 0 || std::has_single_bit(alignment)));
  const Address start = platform().addresses.reserve(Side::Device, size, alignment);
  const std::lock_guard lock(mutex_);
  reservations_.emplace(start, size);
  return start;
}

void VirtualMemory::free(Address start, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const auto found = reservations_.find(start);
  require(found != reservations_.end() && found->second == size);
  require(platform().allocations.within(start, size).empty());
  reservations_.erase(found);
  platform().addresses.release(start, size);
}

std::optional<Arena::Pages> VirtualMemory::reservation(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto found = at_or_before(reservations_, address);
  if (found == reservations_.end() || address - found->first >= found->second) return std::nullopt;
  return Arena::Pages{found->first, found->second};
}

void VirtualMemory::map(Address start, uint64_t size, const std::shared_ptr<PhysicalMemory>& memory) {
  require(is_whole_pages(start, size));
  require(size == memory->size(), CUDA_ERROR_NOT_SUPPORTED);
  const std::lock_guard lock(mutex_);
  for (Address next = start; next < start + size;) {
    const auto reserved = reservation(next);
    if (!reserved) refuse();
    next = reserved->start + reserved->size;
  }
  require(platform().allocations.within(start, size).empty());
  memory->alias(platform().addresses.bytes(start), size);
  const CUmemLocation& location = memory->properties().location;
  const bool on_device = location.type == CU_MEM_LOCATION_TYPE_DEVICE;
  platform().allocations.add({.address = start,
                              .size = size,
                              .kind = on_device ? MemoryKind::Device : MemoryKind::Pinned,
                              .origin = Origin::Mapped,
                              .gpu = &platform().gpu(on_device ? location.id : 0),
                              .source = memory});
  mappings_.emplace(start, Mapping{size, memory});
  memory->retain();
}

std::vector<Address> VirtualMemory::mappings_within(Address start, uint64_t size) const {
  require(is_whole_pages(start, size));
  std::vector<Address> starts;
  for (const auto& allocation : platform().allocations.within(start, size)) {
    require(allocation->origin == Origin::Mapped && allocation->address >= start &&
            allocation->end() <= start + size);
    starts.push_back(allocation->address);
  }
  return starts;
}

void VirtualMemory::unmap(Address start, uint64_t size) {
  const std::lock_guard lock(mutex_);
  require(reservation(start).has_value());
  for (const Address first : mappings_within(start, size)) {
    const Mapping& mapping = mappings_.at(first);
    while (!mapping.reach.empty()) grant(first, mapping.reach.begin()->first, CU_MEM_ACCESS_FLAGS_PROT_NONE);
    platform().addresses.restore(first, mapping.size);
    driver::release(*platform().allocations.find(first));
    mapping.memory->release();
    mappings_.erase(first);
  }
}

void VirtualMemory::set_access(Address start, uint64_t size, Gpu* gpu, CUmemAccess_flags access) {
  const std::lock_guard lock(mutex_);
  const std::vector<Address> starts = mappings_within(start, size);
  uint64_t mapped = 0;
  for (const Address first : starts) {
    mapped += mappings_.at(first).size;
    const bool on_device =
        mappings_.at(first).memory->properties().location.type == CU_MEM_LOCATION_TYPE_DEVICE;
    require(gpu != nullptr || !on_device, CUDA_ERROR_NOT_SUPPORTED);
  }
  require(mapped == size);
  for (const Address first : starts) grant(first, gpu, access);
}

void VirtualMemory::grant(Address start, Gpu* gpu, CUmemAccess_flags access) {
  Mapping& mapping = mappings_.at(start);
  if (std::exchange(mapping.reach[gpu], access) != access) {
    if (gpu != nullptr) {
      gpu->set_access(start, mapping.size, access);
    } else if (access != CU_MEM_ACCESS_FLAGS_PROT_NONE) {
      mapping.memory->alias(pointer_to(start), mapping.size);
      if (access == CU_MEM_ACCESS_FLAGS_PROT_READ) mprotect(pointer_to(start), mapping.size, PROT_READ);
    } else {
      require(mmap(pointer_to(start), mapping.size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                   0) != MAP_FAILED,
              CUDA_ERROR_OUT_OF_MEMORY);
    }
  }
  if (access == CU_MEM_ACCESS_FLAGS_PROT_NONE) mapping.reach.erase(gpu);
}

CUmemAccess_flags VirtualMemory::access(Address address, Gpu* gpu) const {
  const std::lock_guard lock(mutex_);
  const auto mapping = at_or_before(mappings_, address);
  require(mapping != mappings_.end() && address - mapping->first < mapping->second.size);
  const auto found = mapping->second.reach.find(gpu);
  return found == mapping->second.reach.end() ? CU_MEM_ACCESS_FLAGS_PROT_NONE : found->second;
}

bool VirtualMemory::is_accessible(Address start, uint64_t size) const {
  const std::lock_guard lock(mutex_);
  for (Address next = start; next - start < size;) {
    const auto mapping = at_or_before(mappings_, next);
    if (mapping == mappings_.end() || next - mapping->first >= mapping->second.size) return false;
    if (mapping->second.reach.empty()) return false;
    next = mapping->first + mapping->second.size;
  }
  return true;
}

}  // namespace heddle::driver
