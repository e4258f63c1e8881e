// A thread block: its warps, its shared memory and its barriers. Only one host thread runs it at a
// time, so none of this needs host atomics.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "device/aligned_bytes.h"
#include "device/barrier.h"
#include "device/launch.h"
#include "device/routine.h"
#include "device/warp.h"

namespace heddle::device {

class Cluster;

class Block {
 public:
  Block(Cluster& cluster, unsigned rank) : cluster_(cluster), rank_(rank) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  // Makes room for a launch's blocks. start() then makes this one of them, as often as needed.
  void prepare(const Launch& launch);
  // If its warps finish in a convoy, it may become up to `followers` further blocks along x, and run those.
  void start(Dim3 index, uint32_t followers);
  // Gives each warp a turn, or as many as a convoy takes. Throws KernelFailure.
  Progress resume();
  // Gives one warp a turn. Throws KernelFailure.
  Progress resume(Warp& warp);

  [[nodiscard]] bool is_finished() const { return live_warps_ == 0; }
  [[nodiscard]] const Launch& launch() const { return *launch_; }
  [[nodiscard]] Environment& environment() const { return *launch_->environment; }
  [[nodiscard]] Cluster& cluster() const { return cluster_; }
  [[nodiscard]] unsigned rank() const { return rank_; }
  [[nodiscard]] const BlockState& state() const { return state_; }
  [[nodiscard]] BlockState& state() { return state_; }
  // How many blocks it has become since start().
  [[nodiscard]] uint32_t followed() const { return state_.index.x - first_x_; }
  [[nodiscard]] std::span<const std::unique_ptr<Warp>> warps() const {
    return std::span(warps_).first(warp_count_);
  }
  [[nodiscard]] Dim3 thread_index(const Warp& warp, unsigned lane) const {
    return launch_->block.coordinates(warp.index() * kWarpSize + lane);
  }

  void arrive(Warp& warp, const BarrierArrival& arrival);
  void retire_warp();

 private:
  template <class Run>
  Progress reporting_faults(Run run, Warp* warp = nullptr);
  inline Progress take_turn(Warp& warp);
  [[nodiscard]] bool can_form_convoy() const;
  Progress run_convoy();
  Progress disband_convoy(Yield yield);
  void release_if_complete(Barrier& barrier);

  Cluster& cluster_;
  unsigned rank_;
  const Launch* launch_ = nullptr;
  BlockState state_;
  uint32_t first_x_ = 0;
  uint32_t followers_ = 0;  // for its first convoy to go on to
  AlignedBytes shared_;
  std::vector<std::unique_ptr<Warp>> warps_;
  unsigned warp_count_ = 0;
  unsigned live_warps_ = 0;
  std::array<Barrier, kBarriers + kWarpgroupBarriers> barriers_;
  uint32_t barriers_in_use_ = 0;  // a bit for each that some warp has arrived at
};

}  // namespace heddle::device
