// What a warp asks of one cache line, and the units that the memory system counts in.
#pragma once

#include <bit>
#include <cstdint>

namespace heddle::profile::model {

using Cycle = uint64_t;
inline constexpr Cycle kNever = Cycle{1} << 47;

inline constexpr unsigned kLineBytes = 128;
inline constexpr unsigned kSectorBytes = 32;
inline constexpr unsigned kLineSectors = kLineBytes / kSectorBytes;

// The number of a line in the model's own address space: see address_map.h.
using Line = uint32_t;
inline constexpr Line kFirstHostLine = 1U << 30;
inline constexpr Line kFirstLocalLine = 1U << 31;
constexpr bool is_in_host(Line line) { return line >= kFirstHostLine && line < kFirstLocalLine; }

// A bit for each sector of a line.
using Sectors = uint8_t;
constexpr unsigned count(Sectors sectors) { return 0x4332322132212110 >> 4 * sectors & 15; }

struct Request {
  Line line = 0;
  Sectors sectors = 0;
  uint8_t bytes = 0;  // how many different ones
  uint8_t lanes = 0;
  uint8_t rounds = 1;  // of an atomic: the most lanes that share one address

  [[nodiscard]] bool is_partial() const { return bytes < count(sectors) * kSectorBytes; }
};

// Spreads numbers over sets, slices and banks, where the card has hashes that are not published.
constexpr uint32_t scramble(uint32_t number) {
  return (uint64_t{number ^ number >> 15} * 0x9e3779b97f4a7c15) >> 32;
}
// From 0 to `range`.
constexpr uint32_t scramble(uint32_t number, uint32_t range) {
  return uint64_t{scramble(number)} * range >> 32;
}

}  // namespace heddle::profile::model
