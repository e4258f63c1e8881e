// An SM's L1 cache and shared memory, which share their data banks. Tags are looked up a few lines a cycle,
// and the banks serve one wavefront a cycle. Writes go through to L2, and stay in L1 as well.
#pragma once

#include <span>

#include "profile/model/memory/crossbar.h"
#include "profile/model/trace/trace.h"

namespace heddle::profile::model {

// One warp instruction on its way to memory.
struct Transaction {
  const Operation& operation;
  const Access& access;
  std::span<const Request> requests;
  Line first_line = 0;  // what the lines of the requests count from
  Cycle now = 0;
  double dispatched = 0;  // by its scheduler
};

struct Completion {
  double served = 0;  // when it has left the unit's queue
  Cycle done = 0;
};

class LoadStoreUnit {
 public:
  LoadStoreUnit(const device::Timing& timing, Crossbar& crossbar, unsigned sm, unsigned l1_bytes);

  Completion execute(const Transaction& transaction);
  void invalidate() { l1_.clear(); }

  // In cycles.
  [[nodiscard]] double busy() const { return std::max(tags_.busy(), banks_.busy()); }
  [[nodiscard]] double texture_busy() const { return filters_.busy(); }

  uint64_t sectors = 0;
  uint64_t hits = 0;

 private:
  // The writes that an SM can have on their way to L2.
  static constexpr size_t kWritesInFlight = 256;

  Completion in_shared(const Transaction& transaction);
  double look_up(const Transaction& transaction);
  SectorCache::Entry& entry_for(const Request& request, Cycle now, double& served);
  Cycle fetch(const Request& request, Cycle now, double& served);
  Completion load(const Transaction& transaction, double served, double latency);
  Completion write(const Transaction& transaction);

  const device::Timing& timing_;
  Crossbar& crossbar_;
  unsigned sm_;
  SectorCache l1_;
  Server tags_, banks_, filters_;
  BoundedQueue misses_;
  BoundedQueue writes_{kWritesInFlight};
};

}  // namespace heddle::profile::model
