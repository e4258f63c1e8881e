// Scattered stores, once generated code has checked all their lanes.
#include <cstring>

#include "jit/runtime.h"
#include "jit/runtime/offsets.h"

namespace heddle::jit {
namespace {

using device::kWarpSize;
using device::LaneMask;

// Lanes that have taken different ways through a loop are still mostly in runs.
constexpr unsigned kRunLanes = 8;

// The lowest lane goes last, because its store is the one that the card keeps when several collide.
template <size_t kBytes>
void write_lanes(std::byte* host, const uint32_t* offsets, LaneMask lanes, const std::byte* data) {
  const auto write = [&](unsigned lane, unsigned count) {
    std::memcpy(host + offsets[lane], data + lane * kBytes, count * kBytes);
  };
  if (lanes != device::kAllLanes) {
    for (; lanes != 0; lanes ^= device::lane_bit(device::last_lane(lanes)))
      write(device::last_lane(lanes), 1);
    return;
  }
  for (unsigned first = kWarpSize; first != 0;) {
    first -= kRunLanes;
    if (is_run<kBytes, kRunLanes>(offsets + first)) {
      write(first, kRunLanes);
      continue;
    }
#pragma GCC unroll 8
    for (unsigned lane = kRunLanes; lane-- > 0;) write(first + lane, 1);
  }
}

}  // namespace

void heddle_write_lanes(std::byte* host, const uint32_t* offsets, LaneMask lanes, const std::byte* data,
                        uint32_t bytes) {
  switch (bytes) {
    case 4: return write_lanes<4>(host, offsets, lanes, data);
    case 8: return write_lanes<8>(host, offsets, lanes, data);
    case 2: return write_lanes<2>(host, offsets, lanes, data);
    default: return write_lanes<1>(host, offsets, lanes, data);
  }
}

}  // namespace heddle::jit
