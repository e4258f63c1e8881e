// The L2 cache: slices in partitions, each with a port, tags, data banks and an atomic unit. A line has its
// home in one slice. An SM reaches only its own partition, where another slice forwards its requests for far
// lines and keeps a copy of them.
#pragma once

#include <array>
#include <vector>

#include "profile/model/memory/dram.h"
#include "profile/model/memory/sector_cache.h"

namespace heddle::profile::model {

class L2 {
 public:
  // A request that has set out. SMs take turns of some cycles, so queues are booked from the turn's start.
  struct Trip {
    double turn = 0;
    double start = 0;  // when all the queues so far have let it through
    unsigned partition = 0;
  };

  static SectorCache make_contents(const device::Timing& timing);

  L2(const device::Timing& timing, SectorCache& contents, double dram_bytes_per_cycle);

  // When the data is back in the SM.
  Cycle read(const Request& request, Trip trip);
  // These two move `trip.start` to when the request is accepted.
  void write(const Request& request, Trip& trip);
  Cycle atomic(const Request& request, bool is_float, Trip& trip);

  // Into the host's own cache.
  void prefetch(Line line, unsigned partition) const;
  // Leaves a line as a copy engine would have.
  void preload(Line line);

  // Cycles of work: of the busiest kind over all slices, and of the busiest slice's atomics.
  [[nodiscard]] double busy() const;
  [[nodiscard]] double atomics_busy() const;
  [[nodiscard]] const Dram& dram() const { return dram_; }

  uint64_t sectors = 0;
  uint64_t hits = 0;

 private:
  struct Slice {
    Server port, tags, data, atomics;
    std::array<Server, 16> addresses;  // an atomic waits for the last one at its sector
  };
  // When sectors could be back in an SM of their home partition.
  struct Arrival {
    Cycle for_others;
    Cycle own;
  };
  struct Route {
    unsigned entry;
    unsigned home;
  };

  [[nodiscard]] Route route(Line line, unsigned partition) const;
  [[nodiscard]] uint32_t set_of(unsigned slice, Line line) const;
  SectorCache::Entry& look_up(unsigned slice, Line line, Trip& trip);
  Arrival fetch(unsigned home, Line line, Sectors wanted, SectorCache::Entry& entry, const Trip& trip);

  const device::Timing& timing_;
  SectorCache& contents_;
  Dram dram_;
  std::vector<Slice> slices_;
  unsigned partitions_, round_chunks_, slice_sets_;
  double tag_cycles_, sector_cycles_, flit_cycles_, mask_cycles_, hop_;
};

// The time that a write or an atomic holds a link for, in flits of a sector.
constexpr unsigned flits_of_atomic(const Request& request) {
  return request.lanes <= request.rounds ? request.lanes : request.rounds * (count(request.sectors) + 1);
}

}  // namespace heddle::profile::model
