// What the engine tells of a launch, beyond the instructions that are probed (see jit/instrumenter.h). Calls
// for one cluster never overlap; those for different clusters may.
#pragma once

#include <cstdint>
#include <memory>

#include "device/access.h"
#include "device/barrier.h"
#include "device/fault.h"

namespace heddle::device {

class Block;
class Cluster;
struct Split;
class Warp;

// It lives from the start of a cluster until the cluster's storage is used again.
class ClusterObserver {
 public:
  virtual ~ClusterObserver() = default;

  // Some lanes reach a block's barrier. The warp is counted once all its live lanes have.
  virtual void arriving(const Split& /*split*/, const BarrierArrival& /*arrival*/) {}
  virtual void barrier_completed(const Block& /*block*/, unsigned /*id*/, const Barrier& /*barrier*/) {}
  virtual void cluster_barrier_completed() {}
  virtual void finished() {}

  // An operation works out an address and is about to use it. Loads, stores and atomics do not say so.
  virtual void touched(unsigned /*lane*/, Pointer /*pointer*/, size_t /*size*/, Access /*access*/) {}
  // A call passes an argument or a result.
  virtual void copied_local(const Warp& /*warp*/, LaneMask /*lanes*/, uint32_t /*to*/, uint32_t /*from*/,
                            uint32_t /*bytes*/) {}
  // These two do the work of the functions below, as Heap does.
  virtual Address allocate(const Warp& warp, unsigned lane, uint64_t size, uint64_t alignment);
  virtual bool free(const Warp& warp, unsigned lane, Address address);

  // The engine is about to fail the launch.
  virtual void faulted(const Warp& /*warp*/, const Fault& /*fault*/) {}
  virtual void deadlocked() {}
};

// A thread's malloc and free.
Address allocate_from_heap(const Warp& warp, unsigned lane, uint64_t size, uint64_t alignment);
bool free_to_heap(const Warp& warp, unsigned lane, Address address);

class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;

  // `previous` is what watched the last cluster in the same storage, of any launch, or null.
  virtual std::unique_ptr<ClusterObserver> watch(Cluster& cluster,
                                                 std::unique_ptr<ClusterObserver> previous) = 0;
};

}  // namespace heddle::device
