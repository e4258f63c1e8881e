// The global addresses that kernels can reach, and the host bytes behind them. Like the card's own
// page table, it is all that stands between a wild pointer and memory.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <shared_mutex>
#include <span>

#include "device/geometry.h"

namespace heddle::device {

enum class Access : uint8_t { Read, Write };

class PageTable {
 public:
  static constexpr unsigned kPageBits = 21;
  static constexpr uint64_t kPageSize = uint64_t{1} << kPageBits;
  static constexpr uint64_t kEntries = uint64_t{1} << 20;

  // Generated code translates through a direct-mapped array of these, indexed by the page's number
  // modulo kEntries. An entry describes the whole run of pages around its own, and a vacant one has no
  // size. Only whole, writable pages have an entry. Everything else takes the slower translate().
  struct alignas(32) Entry {
    std::atomic<Address> start;
    std::atomic<uint64_t> size;
    std::atomic<uintptr_t> to_host;  // what to add to an address
  };

  PageTable();
  ~PageTable();
  PageTable(const PageTable&) = delete;
  PageTable& operator=(const PageTable&) = delete;

  // Maps any range of bytes that overlaps no other. `most` is Read for memory that must not be written.
  // A faulty kernel that races with unmap() may still touch `host`, so memory that Heddle owns must
  // stay mapped in the host, and never be handed to its heap.
  void map(Address start, uint64_t size, std::byte* host, Access most = Access::Write);
  // Removes every mapping that starts in the range.
  void unmap(Address start, uint64_t size);

  // The host bytes from `address` to the end of its mapping. Empty if that access would fault.
  [[nodiscard]] std::span<std::byte> translate(Address address, Access access) const;

  // The host bytes of a range, which may cross mappings that adjoin in the host too. Or else null.
  [[nodiscard]] std::byte* translate_range(Address address, uint64_t size, Access access) const;

  [[nodiscard]] const Entry& entry_for(Address address) const {
    return entries_[(address >> kPageBits) % kEntries];
  }

  // The host bytes of a range that its entry covers, or else null.
  [[nodiscard]] std::byte* translate_quickly(Address address, uint64_t size) const {
    const Entry& entry = entry_for(address);
    const uint64_t covered = entry.size.load(std::memory_order_acquire);
    const uint64_t offset = address - entry.start.load(std::memory_order_relaxed);
    if (offset >= covered || size > covered - offset) return nullptr;
    return reinterpret_cast<std::byte*>(address + entry.to_host.load(std::memory_order_relaxed));
  }

  [[nodiscard]] const Entry* entries() const { return entries_; }
  // Changes whenever any table loses a mapping. Until then, a copy of an entry stays true.
  static uint64_t epoch();

 private:
  struct Mapping {
    uint64_t size;
    std::byte* host;
    Access most;
  };

  Entry* entries_;
  mutable std::shared_mutex mutex_;
  std::map<Address, Mapping> mappings_;
};

}  // namespace heddle::device
