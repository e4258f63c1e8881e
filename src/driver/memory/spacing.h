// Hands out ranges of addresses far apart, so that a stray access meets no other range, and a stale pointer
// no new one.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "driver/memory/address_space.h"

namespace heddle::driver {

// It goes through its addresses once, with gaps that shrink as it goes, before it uses any again.
class SpacedZone {
 public:
  SpacedZone(Address start, uint64_t size) : start_(start), size_(size), next_(start) {}

  [[nodiscard]] std::pair<Address, uint64_t> range() const { return {start_, size_}; }
  // Whole pages. Returns 0 if there is no room.
  Address take(uint64_t size, uint64_t alignment);
  void give_back(Address start) { taken_.erase(start); }

 private:
  [[nodiscard]] uint64_t next_gap() const;
  [[nodiscard]] Address first_fit(Address from, uint64_t size, uint64_t alignment, uint64_t gap) const;

  Address start_;
  uint64_t size_;
  Address next_;
  uint64_t count_ = 0;                // of all that it has handed out
  std::map<Address, Address> taken_;  // starts and ends
};

// `span` device addresses, then half as many host addresses. Ranges of less than a page have zones of their
// own, which need not be backed by huge pages. It is thread-safe.
class SpacedRanges {
 public:
  SpacedRanges(Address start, uint64_t span);

  [[nodiscard]] std::pair<Address, uint64_t> small_zone(Side side) const {
    return zones_[index(side, true)].range();
  }
  Address take(Side side, uint64_t size, uint64_t alignment);
  void give_back(Address start);

 private:
  static size_t index(Side side, bool is_small) { return (side == Side::Host ? 2 : 0) + (is_small ? 1 : 0); }

  std::mutex mutex_;
  std::array<SpacedZone, 4> zones_;
};

}  // namespace heddle::driver
