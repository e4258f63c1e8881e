// What an access touches and costs. Most of a kernel's accesses repeat a few patterns at other addresses, so
// each pattern is worked out once.
#pragma once

#include <vector>

#include "profile/model/trace/coalescer.h"
#include "profile/model/trace/trace.h"

namespace heddle::profile::model {

struct Footprint {
  struct Piece {
    uint64_t distance;  // in lines, from that of the first lane
    Request request;
  };

  uint64_t key = 0;
  Access cost;
  std::vector<Piece> pieces;  // none in shared memory
};

// The addresses of a site's lanes.
struct Pattern {
  Pattern(const LaneAddresses& lanes, Target where, Broadcast sharing);

  [[nodiscard]] device::Address first() const { return addresses.of[device::first_lane(addresses.lanes)]; }
  [[nodiscard]] LaneAddresses moved_by(int64_t offset) const;

  const LaneAddresses& addresses;
  Target target;
  Broadcast broadcast;
  uint64_t hash;  // of all but where it starts
};

class Footprints {
 public:
  explicit Footprints(unsigned banks) : banks_(banks) {}

  // It is valid until the next call.
  const Footprint& of(const Pattern& pattern, int64_t offset);

 private:
  void work_out(const Pattern& pattern, int64_t offset, Footprint& footprint);

  unsigned banks_;
  Coalescer coalescer_;
  std::vector<Footprint> known_{512};
};

// What the lines of a coalescer cost, in sectors.
Access cost_of(const Coalescer& coalescer);

}  // namespace heddle::profile::model
