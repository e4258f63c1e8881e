// A cluster of blocks: the unit that a scheduling policy starts and resumes. A launch without clusters
// has one block in each.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "device/block.h"
#include "device/cluster_barrier.h"
#include "device/observer.h"

namespace heddle::device {

class CopyEngine;

// The grid of a launch, counted in clusters.
constexpr Dim3 cluster_grid(const Launch& launch) {
  return {launch.grid.x / launch.cluster.x, launch.grid.y / launch.cluster.y,
          launch.grid.z / launch.cluster.z};
}

inline size_t index_in_cluster(const Warp& warp) {
  return warp.block().rank() * warp.block().warps().size() + warp.index();
}

class Cluster {
 public:
  Cluster();
  ~Cluster();
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;

  // Makes room for a launch's clusters. start() then makes this one of them, as often as needed.
  void prepare(const Launch& launch);
  // It may go on to become the next few after it too, short of `end`: see index().
  void start(uint64_t index, uint64_t end = 0);

  // Runs until it has finished (Progress::None), or should let other clusters have a turn. Throws
  // KernelFailure.
  Progress run();
  // Completes its asynchronous copies, which warps that poll may be waiting for. Throws KernelFailure.
  void land_copies();

  // Of the cluster that it is now. Any from the one that it started as up to this have finished.
  [[nodiscard]] uint64_t index() const { return index_ + blocks_[0]->followed(); }
  [[nodiscard]] std::span<const std::unique_ptr<Block>> blocks() const {
    return std::span(blocks_).first(block_count_);
  }

  [[nodiscard]] ClusterBarrier& barrier() { return barrier_; }
  CopyEngine& copy_engine();
  // Null unless the launch has an observer.
  [[nodiscard]] ClusterObserver* observer() const { return observer_.get(); }

 private:
  const Launch* launch_ = nullptr;
  std::vector<std::unique_ptr<Block>> blocks_;
  unsigned block_count_ = 0;
  uint64_t index_ = 0;
  Dim3 place_;  // in the grid of clusters
  ClusterBarrier barrier_;
  std::unique_ptr<ClusterObserver> observer_;
  std::unique_ptr<CopyEngine> copy_engine_;  // null until the running cluster needs one
};

}  // namespace heddle::device
