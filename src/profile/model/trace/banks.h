// How many wavefronts a warp's access takes in the data banks, which serve one word each in a cycle.
#pragma once

#include <array>
#include <cstdint>

#include "device/geometry.h"

namespace heddle::profile::model {

struct LaneAddresses {
  std::array<device::Address, device::kWarpSize> of{};
  device::LaneMask lanes = 0;
  unsigned bytes = 0;  // for each lane
};

struct Wavefronts {
  uint8_t actual = 0;
  uint8_t ideal = 0;  // with no conflicts
};

enum class Broadcast : uint8_t {
  None,   // each lane's word takes a turn of its own, as in an atomic
  Words,  // lanes that are served together share a word
  Pairs,  // and twice as many are served together if they read in pairs, as in a load from shared memory
};

// Lanes are served 128 bytes at a time: all together for words, and by halves or quarters for wider accesses.
Wavefronts count_wavefronts(const LaneAddresses& access, unsigned banks, Broadcast broadcast);

// A cp.async asks for its sectors again in each wavefront that its writes to shared memory take.
unsigned count_repeated_sectors(const LaneAddresses& sources, const LaneAddresses& targets, unsigned banks);

}  // namespace heddle::profile::model
