// A lock that is taken with no fence after it makes a race only if that thread comes second. Threads take a
// lock in any order, so this reports it whichever came first.
#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "check/kernel/bounds.h"

namespace heddle::check {

// An access made under a lock.
struct Guarded {
  Address lock;
  uint64_t open_value;
  Address address;
  std::optional<Scope> fence;  // the widest since the lock was taken
  PlaceId place;
  bool writes;
  uint64_t block;
  unsigned warp;
  unsigned lane;
};

// Of one launch, by block (for shared memory) and address.
struct LockLog {
  std::mutex mutex;
  std::map<std::pair<uint64_t, Address>, Guarded> latest;
};

class Locks {
 public:
  Locks(Watch& watch, const Bounds& bounds) : watch_(watch), bounds_(bounds) {}

  void start(LockLog& log);
  [[nodiscard]] bool empty() const { return held_.empty(); }

  // A compare-and-swap has found `expected`, and stored `replacement`.
  void swapped(const WarpAccess& access, const Site& site, unsigned lane, uint64_t expected,
               uint64_t replacement);
  // Any other access: a strong write to a lock opens it.
  void accessed(const WarpAccess& access);
  void fenced(const device::Warp& warp, LaneMask lanes, Scope scope);
  // A lock that is held across a barrier is the whole block's, and is left to happens-before.
  void forget() { held_.clear(); }

 private:
  struct Held {
    Address lock;
    uint64_t open_value;
    std::optional<Scope> fence;
    std::vector<Guarded> accesses;
  };

  static size_t thread_of(const device::Warp& warp, unsigned lane) {
    return device::index_in_cluster(warp) * device::kWarpSize + lane;
  }
  void open(const Held& held);
  void compare(const Guarded& earlier, const Guarded& later);

  Watch& watch_;
  const Bounds& bounds_;
  LockLog* log_ = nullptr;
  std::map<size_t, Held> held_;  // by thread of the cluster
};

}  // namespace heddle::check
