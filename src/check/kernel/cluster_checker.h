// Checks one cluster as it runs: takes the events of its probes and of the engine to the checks that want
// them.
#pragma once

#include <vector>

#include "check/kernel/barriers.h"
#include "check/kernel/copies.h"
#include "check/kernel/flags.h"
#include "check/kernel/heap.h"
#include "check/kernel/locks.h"
#include "check/kernel/races.h"
#include "check/kernel/undefined.h"
#include "device/observer.h"

namespace heddle::check {

// What the checkers of all clusters share.
struct Commons {
  Memory& memory;
  Findings& findings;
  KernelHeap heap;
  // Held around an atomic whose result is read, so that shadow memory has them in the order that they
  // happened.
  SpinLock atomics{};
};

class ClusterChecker final : public device::ClusterObserver {
 public:
  explicit ClusterChecker(Commons& commons) : commons_(commons), watch_(commons.memory, commons.findings) {}

  void start(device::Cluster& cluster, const Serials& serials, LockLog& locks);
  void run(const Site& site, const jit::Call& call, const jit::Operation& operation);

  void arriving(const device::Split& split, const device::BarrierArrival& arrival) override {
    barriers_.arrive(split, arrival);
  }
  void barrier_completed(const device::Block& block, unsigned id, const device::Barrier& barrier) override;
  void cluster_barrier_completed() override { barriers_.complete_in_cluster(); }
  void finished() override { barriers_.check_exits(); }
  void touched(unsigned lane, device::Pointer pointer, size_t size, device::Access access) override {
    if (is_listening_) touches_.push_back({lane, pointer, size, access});
  }
  void copied_local(const device::Warp& warp, LaneMask lanes, uint32_t to, uint32_t from,
                    uint32_t bytes) override {
    undefined_.copy_local(warp, lanes, to, from, bytes);
  }
  Address allocate(const device::Warp& warp, unsigned lane, uint64_t size, uint64_t alignment) override {
    return commons_.heap.allocate(watch_, warp, lane, size, alignment);
  }
  bool free(const device::Warp& warp, unsigned lane, Address address) override {
    return commons_.heap.free(watch_, warp, lane, address);
  }
  void faulted(const device::Warp& warp, const device::Fault& fault) override;
  void deadlocked() override { report_deadlock(watch_); }

 private:
  struct Touch {
    unsigned lane;
    device::Pointer pointer;
    uint64_t size;
    device::Access access;
  };
  struct Piece {
    Run run;
    Target target;
  };

  // Loads, stores and atomics, in accesses.cpp.
  WarpAccess access_of(const Site& site, const jit::Call& call, const Traits& traits, size_t which = 0);
  bool record(const WarpAccess& access, const Run& run, const Target& target);
  void load(const Site& site, const jit::Call& call, WarpAccess& access, size_t first_taint);
  void store(const Site& site, const jit::Call& call);
  void record_update(const Site& site, const jit::Call& call, const WarpAccess& access, const Piece& piece,
                     std::span<Taint> taken);
  void update(const Site& site, const jit::Call& call, const jit::Operation& operation);
  void fence(const Site& site, const jit::Call& call);

  // All other operations, in operations.cpp.
  void operate(const Site& site, const jit::Call& call, const jit::Operation& operation);
  void collective(const Site& site, const jit::Call& call, const jit::Operation& operation);
  void pass_taints(const Site& site, const jit::Call& call, const jit::Operation& operation,
                   LaneMask members);
  void small_copy(const Site& site, const jit::Call& call);
  void bulk_copy(const Site& site, const jit::Call& call);
  void move_matrix(const Site& site, const jit::Call& call, const jit::Operation& operation);
  void use_mbarrier(const Site& site, const jit::Call& call, const jit::Operation& operation);
  void listen(const jit::Call& call, const jit::Operation& operation);
  void replay(const Site& site, const jit::Call& call, const Touch& touch, Traits traits, size_t which = 0);
  void record_all(WarpAccess& access, const auto& runs);

  Commons& commons_;
  Watch watch_;
  Order order_;
  Bounds bounds_{watch_};
  Races races_{watch_, order_, bounds_};
  Undefined undefined_{watch_, bounds_};
  Flags flags_{watch_, order_};
  Locks locks_{watch_, bounds_};
  Barriers barriers_{watch_, order_};
  Copies copies_{watch_, order_, races_};

  std::array<Address, device::kWarpSize> strong_addresses_{};  // between the two probes of a strong load
  LaneMask strong_lanes_ = 0;
  std::vector<Piece> pieces_;
  bool is_listening_ = false;
  std::vector<Touch> touches_;
};

}  // namespace heddle::check
