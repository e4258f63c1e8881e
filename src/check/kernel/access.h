// One instruction's access to memory, and the runs of adjoining bytes that it falls into.
#pragma once

#include <array>
#include <cstdint>

#include "check/instrument/instrument.h"
#include "check/kernel/places.h"
#include "device/access.h"
#include "device/warp.h"

namespace heddle::check {

using device::Address;
using device::LaneMask;

struct WarpAccess {
  const device::Split& split;
  const Sources& sources;
  Traits traits;
  PlaceId place;
  LaneMask lanes;
  uint64_t size;                                     // for each lane
  const jit::Call* store = nullptr;                  // a store's probe, which has its data
  bool is_pending = false;                           // it goes on until something waits for it
  std::array<Address, device::kWarpSize> addresses;  // generic ones; only the lanes' own are set

  [[nodiscard]] device::Warp& warp() const { return *split.warp; }
  [[nodiscard]] Address address_in_space(unsigned lane) const {
    return device::specific({device::Space::Generic, addresses[lane]}).address;
  }
  // Reads an operand's addresses in some space.
  void set_addresses(const device::Lanes& operand, device::Space space);
  [[nodiscard]] bool stores_alike(unsigned lane, unsigned other) const;
};

Address to_generic(device::Pointer pointer);

struct Run {
  device::Space space;
  Address address;
  uint64_t bytes;
  LaneMask lanes;
  bool is_ramp;  // see Cell
  bool has_company;
};

inline Run run_of_lane(const WarpAccess& access, unsigned lane) {
  const auto [space, address] = device::specific({device::Space::Generic, access.addresses[lane]});
  return {space, address, access.size, device::lane_bit(lane)};
}

// Lanes whose addresses are misaligned are left out: they are about to fault.
class Runs {
 public:
  explicit Runs(const WarpAccess& access);

  [[nodiscard]] const Run* begin() const { return runs_.data(); }
  [[nodiscard]] const Run* end() const { return runs_.data() + count_; }

 private:
  inline void add(const WarpAccess& access, const Run& run);

  std::array<Run, device::kWarpSize> runs_;
  unsigned count_ = 0;
};

}  // namespace heddle::check
