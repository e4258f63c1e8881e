#include "device/page_table.h"

#include <sys/mman.h>

#include <mutex>
#include <new>

namespace heddle::device {
namespace {

constexpr size_t kTableBytes = PageTable::kEntries * sizeof(PageTable::Entry);

std::atomic<uint64_t> removals = 0;

// Visits the entry of each whole page of a range.
template <class Visit>
void for_each_page(PageTable::Entry* entries, Address start, uint64_t size, Visit visit) {
  constexpr uint64_t kSize = PageTable::kPageSize;
  for (Address page = align_up(start, kSize); page + kSize <= start + size; page += kSize) {
    visit(entries[page / kSize % PageTable::kEntries]);
  }
}

}  // namespace

PageTable::PageTable()
    : entries_(static_cast<Entry*>(mmap(nullptr, kTableBytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
  if (entries_ == MAP_FAILED) throw std::bad_alloc();
}

PageTable::~PageTable() {
  ++removals;
  munmap(entries_, kTableBytes);
}

uint64_t PageTable::epoch() { return removals; }

void PageTable::map(Address start, uint64_t size, std::byte* host, Access most) {
  const std::unique_lock lock(mutex_);
  mappings_.insert_or_assign(start, Mapping{size, host, most});
  if (most != Access::Write) return;
  const Address first = align_up(start, kPageSize);
  for_each_page(entries_, start, size, [&](Entry& entry) {
    if (entry.size != 0) return;
    entry.start = first;
    entry.to_host = reinterpret_cast<uintptr_t>(host) - start;
    entry.size = (start + size - first) / kPageSize * kPageSize;
  });
}

void PageTable::unmap(Address start, uint64_t size) {
  const std::unique_lock lock(mutex_);
  auto mapping = mappings_.lower_bound(start);
  while (mapping != mappings_.end() && mapping->first - start < size) {
    for_each_page(entries_, mapping->first, mapping->second.size, [&](Entry& entry) {
      if (entry.start == align_up(mapping->first, kPageSize)) entry.size = 0;
    });
    mapping = mappings_.erase(mapping);
    ++removals;
  }
}

std::span<std::byte> PageTable::translate(Address address, Access access) const {
  const std::shared_lock lock(mutex_);
  auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return {};
  const auto& [start, mapping] = *--after;
  const uint64_t offset = address - start;
  if (offset >= mapping.size || access > mapping.most) return {};
  return {mapping.host + offset, mapping.size - offset};
}

std::byte* PageTable::translate_range(Address address, uint64_t size, Access access) const {
  const std::span<std::byte> first = translate(address, access);
  for (uint64_t found = first.size(); found < size;) {
    const std::span<std::byte> next = translate(address + found, access);
    if (next.empty() || next.data() != first.data() + found) return nullptr;
    found += next.size();
  }
  return first.data();
}

}  // namespace heddle::device
