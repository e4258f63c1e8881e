// The addresses that Heddle hands out, and the host bytes behind them. The host cannot touch a device
// address: its bytes lie at a fixed offset. A host address (pinned or managed memory) is its own bytes.
// All bytes stay mapped for good, and take the host's memory only once they are touched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "device/geometry.h"
#include "device/heap.h"
#include "device/page_table.h"

namespace heddle::driver {

using device::Address;

inline constexpr uint64_t kPageSize = device::PageTable::kPageSize;

inline Address address_of(const void* pointer) { return reinterpret_cast<Address>(pointer); }
inline std::byte* pointer_to(Address address) { return reinterpret_cast<std::byte*>(address); }

enum class Side : uint8_t { Device, Host };

class SpacedRanges;

class AddressSpace {
 public:
  // If `spaced`, ranges lie far apart and are not soon used again, so that a stray access meets no other.
  explicit AddressSpace(bool spaced = false);
  ~AddressSpace();

  [[nodiscard]] bool is_spaced() const { return spaced_ != nullptr; }

  // Whole pages, with undefined contents.
  Address reserve(Side side, uint64_t size, uint64_t alignment = kPageSize);
  void release(Address start, uint64_t size);

  // Puts private memory back where a file was mapped over the bytes.
  void restore(Address start, uint64_t size) const;

  [[nodiscard]] bool contains(Address address) const { return address - start_ < span_ + span_ / 2; }
  [[nodiscard]] bool is_device(Address address) const { return address - start_ < span_; }
  [[nodiscard]] std::byte* bytes(Address address) const {
    return is_device(address) ? device_bytes_ + (address - start_) : pointer_to(address);
  }

 private:
  bool map(uint64_t span);

  // `span_` device addresses, then half as many host addresses.
  Address start_ = 0;
  uint64_t span_ = 0;
  std::byte* device_bytes_ = nullptr;
  device::Heap device_ranges_;
  device::Heap host_ranges_;
  std::unique_ptr<SpacedRanges> spaced_;  // in place of those two
};

}  // namespace heddle::driver
