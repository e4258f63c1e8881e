#include "profile/model/trace/footprints.h"

#include <algorithm>

namespace heddle::profile::model {
namespace {

using device::EachLane;
using device::kWarpSize;

constexpr uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 29;
}

constexpr std::array<uint64_t, kWarpSize> kLaneFactors = [] {
  std::array<uint64_t, kWarpSize> factors{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) factors[lane] = mix(mix(1, lane + 2), lane) | 1;
  return factors;
}();

// Constant memory serves one address at a time.
uint8_t count_addresses(const LaneAddresses& access) {
  uint8_t different = 0;
  for (device::LaneMask left = access.lanes; left != 0; ++different) {
    const device::Address address = access.of[device::first_lane(left)];
    for (const unsigned lane : EachLane(left))
      left &= access.of[lane] == address ? ~device::lane_bit(lane) : ~0U;
  }
  return different;
}

// Each word of local memory is a line, with a place for every lane.
void add_local(const LaneAddresses& access, Coalescer& coalescer) {
  for (unsigned done = 0; done < access.bytes; done += 4) {
    for (const unsigned lane : EachLane(access.lanes)) {
      const uint32_t address = access.of[lane] + done;
      coalescer.add(uint64_t{address} / 4 * kLineBytes + uint64_t{lane} * 4 + address % 4,
                    std::min(access.bytes, 4U));
    }
  }
}

}  // namespace

Pattern::Pattern(const LaneAddresses& lanes, Target where, Broadcast sharing)
    : addresses(lanes), target(where), broadcast(sharing) {
  const device::Address start = first();
  uint64_t sum = 0;
  if (lanes.lanes == device::kAllLanes) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) sum += (lanes.of[lane] - start) * kLaneFactors[lane];
  } else {
    for (const unsigned lane : EachLane(lanes.lanes)) sum += (lanes.of[lane] - start) * kLaneFactors[lane];
  }
  hash = mix(mix(1, sum), uint64_t{lanes.lanes} << 32 | lanes.bytes << 16 |
                              static_cast<unsigned>(where) << 8 | static_cast<unsigned>(sharing));
}

LaneAddresses Pattern::moved_by(int64_t offset) const {
  LaneAddresses moved = addresses;
  for (device::Address& address : moved.of) address += offset;
  return moved;
}

// Banks conflict alike wherever a pattern starts, as long as its words are the same.
const Footprint& Footprints::of(const Pattern& pattern, int64_t offset) {
  const bool is_in_lines = pattern.target == Target::Global || pattern.target == Target::Constant;
  const uint64_t key = mix(pattern.hash, (pattern.first() + offset) & (is_in_lines ? kLineBytes - 1 : 3));
  Footprint& footprint = known_[(key >> 32) & (known_.size() - 1)];
  if (footprint.key != key) {
    footprint.key = key;
    work_out(pattern, offset, footprint);
  }
  return footprint;
}

void Footprints::work_out(const Pattern& pattern, int64_t offset, Footprint& footprint) {
  const LaneAddresses access = pattern.moved_by(offset);
  const device::Address first = pattern.first() + offset;
  footprint.pieces.clear();
  if (pattern.target == Target::Shared || pattern.target == Target::RemoteShared) {
    const auto [actual, ideal] = count_wavefronts(access, banks_, pattern.broadcast);
    footprint.cost = {.target = pattern.target, .wavefronts = actual, .actual = actual, .ideal = ideal};
    return;
  }
  const bool is_local = pattern.target == Target::Local;
  coalescer_.clear();
  is_local ? add_local(access, coalescer_) : coalescer_.add(access);
  if (pattern.broadcast == Broadcast::None) coalescer_.count_rounds(access);
  const uint64_t first_line = is_local ? static_cast<uint32_t>(first) / 4 : first / kLineBytes;
  for (const Coalescer::Touched& line : coalescer_.lines())
    footprint.pieces.push_back({line.number - first_line, line.request(0)});
  footprint.cost = cost_of(coalescer_);
  footprint.cost.target = pattern.target;
  if (pattern.target == Target::Constant) {
    footprint.cost.wavefronts = count_addresses(access);
  } else if (is_local) {
    footprint.cost.wavefronts = (access.bytes + 3) / 4;
  } else {
    footprint.cost.wavefronts = count_wavefronts(access, banks_, pattern.broadcast).actual;
  }
}

Access cost_of(const Coalescer& coalescer) {
  unsigned sectors = 0;
  unsigned bytes = 0;
  for (const Coalescer::Touched& line : coalescer.lines()) {
    const Request request = line.request(0);
    sectors += count(request.sectors);
    bytes += request.bytes;
  }
  return {.requests = static_cast<uint8_t>(coalescer.lines().size()),
          .actual = static_cast<uint8_t>(std::min(sectors, 255U)),
          .ideal = static_cast<uint8_t>((bytes + kSectorBytes - 1) / kSectorBytes)};
}

}  // namespace heddle::profile::model
