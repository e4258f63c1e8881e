// Synchronisation through memory: a strong write carries what its thread has released, to the strong reads
// within its scope (manual, sections 8.8 and 8.9.4). A flag keeps all that was ever released through it, so
// a later write never takes back an earlier one's.
#pragma once

#include <unordered_map>

#include "check/kernel/bounds.h"
#include "check/kernel/order.h"

namespace heddle::check {

class Flags {
 public:
  Flags(Watch& watch, Order& order) : watch_(watch), order_(order) {}

  void start() { nearby_.clear(); }

  // Each run of a write goes between these two, before the write itself.
  bool begin_write(const WarpAccess& access, const Site& site);
  void write(const WarpAccess& access, const Run& run, const Target& target);

  // And each run of a read before the last, after the read itself.
  void read(const WarpAccess& access, const Run& run, const Target& target);
  void end_read(const WarpAccess& access, const Site& site);

 private:
  // Calls visit(address, scope, key) for each flag in a run, at each scope that the access reaches. The key
  // is of `nearby_`, for scopes within the cluster.
  void for_each_flag(const WarpAccess& access, const Run& run, auto visit) const;

  Watch& watch_;
  Order& order_;
  std::unordered_map<uint64_t, Knowledge> nearby_;
  ByScope outgoing_;
  View incoming_;
};

}  // namespace heddle::check
