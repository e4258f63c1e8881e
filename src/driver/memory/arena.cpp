#include "driver/memory/arena.h"

#include <iterator>

#include "driver/platform.h"

namespace heddle::driver {
namespace {

// Where addresses are spaced, a small allocation has a page to itself while there are fewer blocks than this.
constexpr size_t kMostLoneBlocks = 2048;
// Later ones share a page, with as much again between them, and at least this.
constexpr uint64_t kSmallestGap = 1024;

auto block_at(auto& blocks, Address address) { return std::prev(blocks.upper_bound(address)); }

}  // namespace

Address Arena::allocate(uint64_t size, uint64_t alignment) {
  const std::lock_guard lock(mutex_);
  if (size < kPageSize && platform().addresses.is_spaced()) return allocate_spaced(size, alignment);
  if (size >= kPageSize || alignment > kGranularity) return add_block(size, alignment)->first;
  return allocate_part(device::align_up(size, kGranularity));
}

Address Arena::allocate_part(uint64_t size) {
  while (true) {
    const auto fitting = by_room_.lower_bound({size, 0});
    const auto block =
        fitting == by_room_.end() ? add_block(kPageSize, kPageSize) : blocks_.find(fitting->second);
    auto& parts = block->second.parts;
    if (!parts) {
      parts = std::make_unique<device::Heap>();
      parts->assign(block->first, kPageSize);
      set_room(block, kPageSize);
    }
    if (const Address address = parts->allocate(size, kGranularity)) {
      ++block->second.part_count;
      return address;
    }
    set_room(block, size - 1);
  }
}

Address Arena::allocate_spaced(uint64_t size, uint64_t alignment) {
  size = device::align_up(size, kGranularity);
  const uint64_t gap = std::max(size, kSmallestGap);
  const bool is_alone = blocks_.size() < kMostLoneBlocks || alignment > kGranularity || 3 * size >= kPageSize;
  count_spaced(static_cast<int64_t>(size));
  Address address = next_spaced_;
  try {
    if (is_alone) {
      address = add_block(size, alignment, false)->first;
    } else if (address == 0 || address % kPageSize + size + gap >= kPageSize) {
      // So an allocation that starts a page has it to itself.
      address = add_block(kPageSize, kPageSize, false)->first + kSmallestGap;
    }
  } catch (...) {
    count_spaced(-static_cast<int64_t>(size));
    throw;
  }
  if (!is_alone) next_spaced_ = address + size + gap;
  ++block_at(blocks_, address)->second.part_count;
  spaced_sizes_.emplace(address, size);
  return address;
}

// Charges the pages that the small allocations would fill if they lay together.
void Arena::count_spaced(int64_t change) {
  const uint64_t before = device::align_up(spaced_bytes_, kPageSize);
  const uint64_t after = device::align_up(spaced_bytes_ + change, kPageSize);
  if (home_ != nullptr && after > before) require(home_->charge(after - before), CUDA_ERROR_OUT_OF_MEMORY);
  if (home_ != nullptr && after < before) home_->refund(before - after);
  spaced_bytes_ += change;
}

void Arena::free(Address address) {
  const std::lock_guard lock(mutex_);
  const auto block = block_at(blocks_, address);
  if (const auto spaced = spaced_sizes_.extract(address)) {
    count_spaced(-static_cast<int64_t>(spaced.mapped()));
    if (--block->second.part_count != 0) return;
    if (next_spaced_ - block->first < kPageSize) next_spaced_ = 0;
  }
  if (!block->second.parts || --block->second.part_count == 0) {
    remove_block(block);
    return;
  }
  block->second.parts->free(address);
  set_room(block, kPageSize);
}

void Arena::set_room(Blocks::iterator block, uint64_t room) {
  by_room_.erase({block->second.room, block->first});
  block->second.room = room;
  by_room_.emplace(room, block->first);
}

Arena::Blocks::iterator Arena::add_block(uint64_t size, uint64_t alignment, bool is_charged) {
  AddressSpace& addresses = platform().addresses;
  const Address start = addresses.reserve(side_, size, alignment);
  size = device::align_up(size, kPageSize);
  const uint64_t charged = home_ != nullptr && is_charged ? size : 0;
  if (charged != 0 && !home_->charge(charged)) {
    addresses.release(start, size);
    refuse(CUDA_ERROR_OUT_OF_MEMORY);
  }
  const auto block = blocks_.try_emplace(start).first;
  block->second.size = size;
  block->second.charged = charged;
  try {
    if (shared_) block->second.file.emplace(SharedFile::create(size)).map(addresses.bytes(start));
    for (const auto& [gpu, access] : reach_) gpu->set_access(start, size, access);
  } catch (...) {
    remove_block(block);
    throw;
  }
  return block;
}

void Arena::remove_block(Blocks::iterator block) {
  const Address start = block->first;
  const uint64_t size = block->second.size;
  for (const auto& [gpu, access] : reach_) gpu->set_access(start, size, CU_MEM_ACCESS_FLAGS_PROT_NONE);
  if (block->second.file) platform().addresses.restore(start, size);
  platform().addresses.release(start, size);
  if (home_ != nullptr) home_->refund(block->second.charged);
  by_room_.erase({block->second.room, start});
  blocks_.erase(block);
}

CUmemAccess_flags Arena::access(Gpu& gpu) const {
  const std::lock_guard lock(mutex_);
  const auto found = reach_.find(&gpu);
  return found == reach_.end() ? CU_MEM_ACCESS_FLAGS_PROT_NONE : found->second;
}

void Arena::set_access(Gpu& gpu, CUmemAccess_flags access) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(reach_[&gpu], access) == access) return;
  for (const auto& [start, block] : blocks_) gpu.set_access(start, block.size, access);
}

Arena::Pages Arena::pages_of(Address address) const {
  const std::lock_guard lock(mutex_);
  const auto block = block_at(blocks_, address);
  return {block->first, block->second.size};
}

bool Arena::is_shared(Address address) const {
  const std::lock_guard lock(mutex_);
  return block_at(blocks_, address)->second.file.has_value();
}

SharedFile::Name Arena::share(Address address) {
  const std::lock_guard lock(mutex_);
  auto& [start, block] = *block_at(blocks_, address);
  if (block.file) return block.file->name();
  SharedFile file = SharedFile::create(block.size);
  file.replace(platform().addresses.bytes(start));
  return block.file.emplace(std::move(file)).name();
}

}  // namespace heddle::driver
