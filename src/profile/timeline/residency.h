// Where the card would have each piece of managed memory. Nothing really moves, and the host's accesses
// cannot be watched without breaking its system calls, so its writes are found afterwards, from a sample of
// each piece's bytes. Its reads go unseen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "device/geometry.h"
#include "profile/timeline/links.h"

namespace heddle::profile {

class Residency {
 public:
  // New memory is on the host. The bytes stay readable until it is removed.
  void add(device::Address address, std::span<const std::byte> bytes);
  void remove(device::Address address);

  [[nodiscard]] bool empty() const { return allocations_.empty(); }
  // Of a managed address.
  [[nodiscard]] Location find(device::Address address) const;

  // Moves the part of the range that is in the allocation at its start, if that is managed. Returns what
  // had to move, with one transfer for each source.
  std::vector<Transfer> move(device::Address start, uint64_t size, Location to);

  // The host may touch the memory from now on.
  void lend_to_host();
  // Moves to the host what has changed since then.
  std::vector<Transfer> take_back();

 private:
  struct Piece {
    std::span<const std::byte> bytes;
    Location location = kPinned;
    size_t fingerprint = 0;
  };

  std::map<device::Address, std::vector<Piece>> allocations_;
  bool is_lent_ = false;
};

}  // namespace heddle::profile
