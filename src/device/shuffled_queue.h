// Decides at random which task, grid, cluster and warp runs next. Only one thread uses it.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <random>
#include <vector>

#include "device/inquiry.h"

namespace heddle::device {

class ShuffledQueue {
 public:
  ShuffledQueue(uint64_t seed, MakeSurroundings make_surroundings);

  void add(Launch launch);
  void add(std::function<void()> task) { tasks_.push_back(std::move(task)); }
  [[nodiscard]] bool is_empty() const { return tasks_.empty() && grids_.empty(); }

  // Runs one task, or some warps of one cluster for a while.
  void step();
  bool should_pause() { return one_in(pause_odds_); }

 private:
  using Clusters = std::vector<std::unique_ptr<Cluster>>;

  // As on the card, clusters become resident in order. Those that are resident run in any order.
  struct Grid {
    Launch launch;
    uint64_t admitted = 0;
    uint64_t finished = 0;
    std::vector<uint64_t> unstarted;  // of the resident
    Clusters moving;
    Clusters polling;  // they did nothing else in their last turn
    Clusters spare;
    std::optional<Failure> failure;
  };

  uint64_t below(uint64_t end) { return random_() % end; }
  bool one_in(uint64_t odds) { return below(odds) == 0; }
  template <class T>
  T take_any(std::vector<T>& from);

  static void admit(Grid& grid);
  std::unique_ptr<Cluster> choose_cluster(Grid& grid);
  void give_turn(Grid& grid, std::unique_ptr<Cluster> cluster, Inquiry* inquiry);
  Progress run_warps(Cluster& cluster);
  void inquire();
  void run_all(Inquiry& inquiry);
  void retire_grids();

  std::mt19937_64 random_;
  MakeSurroundings make_surroundings_;
  // The seed also decides how finely things are interleaved, since each bug needs its own grain.
  uint64_t pause_odds_;
  uint64_t warp_switch_odds_;
  uint64_t cluster_switch_odds_;
  uint64_t grid_switch_odds_;
  size_t most_moving_;

  std::vector<std::function<void()>> tasks_;
  std::list<Grid> grids_;    // the first had the last turn
  uint64_t idle_turns_ = 0;  // since a cluster finished, weighted by their length
  unsigned inquiries_ = 0;
};

}  // namespace heddle::device
