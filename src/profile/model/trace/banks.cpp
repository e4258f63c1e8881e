#include "profile/model/trace/banks.h"

#include <algorithm>

#include "profile/model/memory/request.h"

namespace heddle::profile::model {
namespace {

using device::EachLane;
using device::kWarpSize;
using device::LaneMask;

bool is_paired(const LaneAddresses& access, unsigned distance) {
  for (const unsigned lane : EachLane(access.lanes)) {
    const unsigned other = lane ^ distance;
    if (device::has_lane(access.lanes, other) && access.of[other] != access.of[lane]) return false;
  }
  return true;
}

// An aligned vector covers a run of banks, so runs stand for banks here.
unsigned worst_bank(const LaneAddresses& access, LaneMask lanes, unsigned banks, bool shares) {
  const unsigned shift = std::countr_zero(std::max(access.bytes, 4U));
  const unsigned runs = std::clamp(std::bit_floor(banks * 4 >> shift), 1U, 2 * kWarpSize);
  std::array<LaneMask, size_t{2} * kWarpSize> served{};
  unsigned worst = 0;
  for (const unsigned lane : EachLane(lanes)) {
    const device::Address item = access.of[lane] >> shift;
    LaneMask& bank = served[item & (runs - 1)];
    bool is_new = true;
    unsigned turns = 1;
    for (const unsigned other : EachLane(bank)) {
      is_new &= !shares || access.of[other] >> shift != item;
      ++turns;
    }
    if (!is_new) continue;
    bank |= device::lane_bit(lane);
    worst = std::max(worst, turns);
  }
  return worst;
}

}  // namespace

Wavefronts count_wavefronts(const LaneAddresses& access, unsigned banks, Broadcast broadcast) {
  unsigned together = kWarpSize * 4 / std::clamp(access.bytes, 4U, 16U);
  if (broadcast == Broadcast::Pairs && together < kWarpSize && (is_paired(access, 1) || is_paired(access, 2)))
    together *= 2;
  Wavefronts wavefronts;
  for (unsigned first = 0; first < kWarpSize; first += together) {
    const LaneMask lanes = access.lanes & device::kAllLanes >> (kWarpSize - together) << first;
    if (lanes == 0) continue;
    wavefronts.actual += worst_bank(access, lanes, banks, broadcast != Broadcast::None);
    ++wavefronts.ideal;
  }
  return wavefronts;
}

unsigned count_repeated_sectors(const LaneAddresses& sources, const LaneAddresses& targets, unsigned banks) {
  const unsigned together = kWarpSize * 4 / sources.bytes;
  std::array<unsigned, kWarpSize> wavefronts{};
  unsigned repeats = 0;
  for (const unsigned lane : EachLane(sources.lanes)) {
    const unsigned first = lane - lane % together;
    const EachLane before(sources.lanes & (device::lane_bit(lane) - device::lane_bit(first)));
    for (const unsigned other : before)
      wavefronts[lane] +=
          ((targets.of[other] ^ targets.of[lane]) & (4 * std::bit_floor(banks) - 1)) == 0 ? 1 : 0;
    bool is_known = false;
    bool is_in_wavefront = false;
    for (const unsigned other : before) {
      if (sources.of[other] / kSectorBytes != sources.of[lane] / kSectorBytes) continue;
      is_known = true;
      is_in_wavefront |= wavefronts[other] == wavefronts[lane];
    }
    repeats += is_known && !is_in_wavefront ? 1 : 0;
  }
  return repeats;
}

}  // namespace heddle::profile::model
