// Gathers the bytes that a warp touches into one request for each line.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "profile/model/memory/request.h"
#include "profile/model/trace/banks.h"

namespace heddle::profile::model {

class Coalescer {
 public:
  // Four words of local memory for each lane, or the four texels of a bilinear sample.
  static constexpr size_t kMostLines = size_t{4} * device::kWarpSize;

  struct Touched {
    uint64_t number;                           // the address over kLineBytes
    std::array<uint32_t, kLineSectors> bytes;  // a bit for each
    uint8_t lanes;
    uint8_t rounds;

    [[nodiscard]] Request request(Line line) const;
  };

  void clear() {
    size_ = 0;
    seen_ = 0;
  }
  // What lies beyond the first byte's sector is left out, as only a misaligned access has any.
  void add(device::Address address, unsigned bytes);
  void add(const LaneAddresses& access);
  // For an atomic, once it has been added.
  void count_rounds(const LaneAddresses& access);

  [[nodiscard]] std::span<const Touched> lines() const { return std::span(lines_).first(size_); }

 private:
  Touched* find(uint64_t number);

  std::array<Touched, kMostLines> lines_;
  size_t size_ = 0;
  uint64_t seen_ = 0;  // a bit for the hash of each line, which spares most searches
};

}  // namespace heddle::profile::model
