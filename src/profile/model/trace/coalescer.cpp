#include "profile/model/trace/coalescer.h"

#include <algorithm>

namespace heddle::profile::model {

Request Coalescer::Touched::request(Line line) const {
  Request made{.line = line, .lanes = lanes, .rounds = rounds};
  for (unsigned sector = 0; sector < kLineSectors; ++sector) {
    if (bytes[sector] == 0) continue;
    made.sectors |= 1U << sector;
    made.bytes += std::popcount(bytes[sector]);
  }
  return made;
}

Coalescer::Touched* Coalescer::find(uint64_t number) {
  const uint64_t bit = uint64_t{1} << scramble(number, 64);
  for (size_t index = (seen_ & bit) != 0 ? size_ : 0; index-- > 0;) {
    if (lines_[index].number == number) return &lines_[index];
  }
  if (size_ == kMostLines) return &lines_.back();
  seen_ |= bit;
  lines_[size_] = {number, {}, 0, 1};
  return &lines_[size_++];
}

void Coalescer::add(device::Address address, unsigned bytes) {
  Touched& line = *find(address / kLineBytes);
  line.bytes[address % kLineBytes / kSectorBytes] |= ((uint64_t{1} << bytes) - 1) << address % kSectorBytes;
  ++line.lanes;
}

void Coalescer::add(const LaneAddresses& access) {
  for (const unsigned lane : device::EachLane(access.lanes)) add(access.of[lane], access.bytes);
}

void Coalescer::count_rounds(const LaneAddresses& access) {
  for (const unsigned lane : device::EachLane(access.lanes)) {
    Touched& line = *find(access.of[lane] / kLineBytes);
    if (line.lanes == 1) continue;
    uint8_t alike = 0;
    for (const unsigned other : device::EachLane(access.lanes >> lane << lane))
      alike += access.of[other] == access.of[lane] ? 1 : 0;
    line.rounds = std::max(line.rounds, alike);
  }
}

}  // namespace heddle::profile::model
