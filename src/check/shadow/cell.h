// One access, as shadow memory remembers it. All the lanes of a contiguous access have the same cell, so
// it is stored once for them all.
#pragma once

#include <bit>
#include <cstdint>

#include "device/geometry.h"

namespace heddle::check {

// The sets of threads that the memory model names, from the narrowest (manual, section 8.5).
enum class Scope : uint8_t { Block, Cluster, Gpu, System };
inline constexpr unsigned kScopes = 4;

enum class Strength : uint8_t { Weak, Volatile, Atomic };  // Atomic includes relaxed loads and stores

// What all the accesses of one instruction have in common.
struct Traits {
  uint8_t size_shift = 2;  // each lane touches 2 to this many bytes
  bool writes = false;
  Strength strength = Strength::Weak;
  Scope scope = Scope::System;
  bool observes = false;         // it is strong, and something reads its result
  bool steers = false;           // its result decides a branch, and not just whether to replace it
  bool polls = false;            // its result decides when a loop around it ends
  bool skips_l1 = false;         // so it cannot be served a stale line
  bool stores_constant = false;  // the same value in every thread of a launch
  bool is_async = false;
  bool is_async_proxy = false;

  [[nodiscard]] uint32_t size() const { return 1U << size_shift; }
  [[nodiscard]] bool is_strong() const { return strength != Strength::Weak; }
  auto operator<=>(const Traits&) const = default;
};

inline constexpr unsigned kPlaceBits = 11;
inline constexpr unsigned kStampBits = 35;

struct Cell {
  uint64_t bytes : 4;        // of each word; none in an empty cell
  uint64_t lane : 5;         // see lane_at()
  uint64_t is_ramp : 1;      // consecutive lanes touched consecutive elements
  uint64_t has_company : 1;  // other lanes of the warp touched the same bytes
  uint64_t warp : 5;
  uint64_t writes : 1;
  uint64_t is_strong : 1;
  uint64_t place : kPlaceBits;  // in its kernel
  uint64_t stamp : kStampBits;  // which block, and when

  [[nodiscard]] unsigned lane_at(device::Address address, unsigned size_shift) const {
    return (lane + (is_ramp != 0 ? address >> size_shift : 0)) % device::kWarpSize;
  }
  [[nodiscard]] bool is_like(Cell other) const {
    return writes == other.writes && is_strong == other.is_strong;
  }
  [[nodiscard]] Cell with_bytes(unsigned mask) const {
    Cell cell = *this;
    cell.bytes = mask;
    return cell;
  }
  bool operator==(Cell other) const {
    return std::bit_cast<uint64_t>(*this) == std::bit_cast<uint64_t>(other);
  }
};

}  // namespace heddle::check
