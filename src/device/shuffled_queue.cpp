#include "device/shuffled_queue.h"

#include <algorithm>

#include "device/turns.h"

namespace heddle::device {
namespace {

// A cluster that polls gets this part of the turns while others move.
constexpr uint64_t kPollingOdds = 8;
constexpr uint64_t kTurnsBeforeInquiry = 1 << 16;
constexpr uint64_t kLongTurn = 64;

// The first that can run, from a place in the cluster on.
Warp* runnable_warp(const Cluster& cluster, uint64_t place) {
  const size_t each = cluster.blocks()[0]->warps().size();
  const size_t all = each * cluster.blocks().size();
  for (size_t count = 0; count < all; ++count) {
    const size_t index = (place + count) % all;
    Warp& warp = *cluster.blocks()[index / each]->warps()[index % each];
    if (warp.can_run()) return &warp;
  }
  return nullptr;
}

}  // namespace

ShuffledQueue::ShuffledQueue(uint64_t seed, MakeSurroundings make_surroundings)
    : random_(seed),
      make_surroundings_(make_surroundings),
      pause_odds_(uint64_t{1} << below(3)),
      warp_switch_odds_(uint64_t{1} << 2 * below(3)),
      cluster_switch_odds_(uint64_t{2} << 2 * below(3)),
      grid_switch_odds_(uint64_t{1} << 4 * below(4)),
      most_moving_(size_t{2} << below(4)) {}

template <class T>
T ShuffledQueue::take_any(std::vector<T>& from) {
  std::swap(from[below(from.size())], from.back());
  T taken = std::move(from.back());
  from.pop_back();
  return taken;
}

void ShuffledQueue::add(Launch launch) {
  admit(*grids_.insert(std::next(grids_.begin(), static_cast<ptrdiff_t>(below(grids_.size() + 1))),
                       {.launch = std::move(launch)}));
}

void ShuffledQueue::admit(Grid& grid) {
  const uint64_t end =
      std::min(cluster_grid(grid.launch).volume(), grid.finished + resident_clusters(grid.launch));
  while (grid.admitted < end) grid.unstarted.push_back(grid.admitted++);
}

void ShuffledQueue::step() {
  if (const uint64_t choice = below(tasks_.size() + grids_.size()); choice < tasks_.size())
    return take_any(tasks_)();
  if (one_in(grid_switch_odds_) || !grids_.front().polling.empty()) {
    grids_.splice(grids_.begin(), grids_,
                  std::next(grids_.begin(), static_cast<ptrdiff_t>(below(grids_.size()))));
  }
  Grid& grid = grids_.front();
  give_turn(grid, choose_cluster(grid), nullptr);
  if (idle_turns_ >= kTurnsBeforeInquiry << std::min(inquiries_, 8U) && tasks_.empty()) inquire();
  retire_grids();
}

// Null for one that has yet to start.
std::unique_ptr<Cluster> ShuffledQueue::choose_cluster(Grid& grid) {
  const bool can_move = !grid.moving.empty() || !grid.unstarted.empty();
  if (!grid.polling.empty() && (!can_move || one_in(kPollingOdds))) return take_any(grid.polling);
  const bool starts =
      grid.moving.size() < most_moving_ ? one_in(2) || grid.moving.empty() : idle_turns_ % 1024 == 1023;
  return starts && !grid.unstarted.empty() ? nullptr : take_any(grid.moving);
}

void ShuffledQueue::give_turn(Grid& grid, std::unique_ptr<Cluster> cluster, Inquiry* inquiry) {
  Progress progress = Progress::None;
  std::optional<Failure> failure = attempt(*grid.launch.environment, [&] {
    if (cluster == nullptr) {
      if (grid.spare.empty()) grid.spare.emplace_back(std::make_unique<Cluster>())->prepare(grid.launch);
      cluster = take_any(grid.spare);
      cluster->start(take_any(grid.unstarted));
    }
    progress = inquiry != nullptr ? inquiry->run(*cluster) : run_warps(*cluster);
  });
  if (failure) {
    if (inquiry != nullptr) inquiry->close();
    grid.failure = std::move(failure);
  } else if (progress == Progress::None) {
    ++grid.finished;
    admit(grid);
    grid.spare.push_back(std::move(cluster));
    idle_turns_ = inquiries_ = 0;
  } else {
    const bool polls = progress == Progress::PollingBlock || progress == Progress::PollingGrid;
    (polls ? grid.polling : grid.moving).push_back(std::move(cluster));
    idle_turns_ += progress == Progress::Preempted ? kLongTurn : 1;
  }
}

// Returns Advanced if any warp has, and None if the cluster has finished.
Progress ShuffledQueue::run_warps(Cluster& cluster) {
  bool has_advanced = false;
  Progress progress = Progress::Advanced;
  Warp* warp = nullptr;
  do {
    if (warp == nullptr || progress != Progress::Advanced || !warp->can_run() || one_in(warp_switch_odds_)) {
      warp = runnable_warp(cluster, random_() >> 1);
    }
    if (warp == nullptr) {
      if (!release(cluster)) return Progress::None;
      continue;
    }
    progress = std::max(warp->block().resume(*warp), Progress::Advanced);
    pass_barrier(cluster);
    has_advanced |= progress == Progress::Advanced;
    if (progress != Progress::Advanced && one_in(kLongTurn)) cluster.land_copies();
  } while (progress != Progress::Preempted && !one_in(cluster_switch_odds_));
  return has_advanced && progress != Progress::Preempted ? Progress::Advanced : progress;
}

void ShuffledQueue::run_all(Inquiry& inquiry) {
  for (Grid& grid : grids_) {
    Clusters turn = std::exchange(grid.polling, {});
    std::ranges::move(std::exchange(grid.moving, {}), std::back_inserter(turn));
    for (auto& cluster : turn)
      inquiry.is_open() ? give_turn(grid, std::move(cluster), &inquiry)
                        : grid.polling.push_back(std::move(cluster));
    while (inquiry.is_open() && !grid.unstarted.empty()) give_turn(grid, nullptr, &inquiry);
  }
}

void ShuffledQueue::inquire() {
  Inquiry inquiry(make_surroundings_(), 2 + ++inquiries_);
  const bool is_stuck =
      std::ranges::none_of(grids_, [](const Grid& grid) { return grid.failure.has_value(); }) &&
      inquiry.prove([&] { run_all(inquiry); });
  idle_turns_ = 0;
  if (!is_stuck) return;
  Grid& first = grids_.front();
  std::vector<Cluster*> stuck;
  uint64_t unstarted = 0;
  for (const Grid& grid : grids_) {
    if (grid.launch.environment != first.launch.environment) continue;
    for (const Clusters* clusters : {&grid.moving, &grid.polling}) {
      for (const auto& cluster : *clusters) stuck.push_back(cluster.get());
    }
    unstarted += grid.launch.grid.volume() - grid.admitted * grid.launch.cluster.volume();
  }
  first.failure = declare_deadlock(stuck, unstarted);
  first.launch.environment->stopped = true;
}

void ShuffledQueue::retire_grids() {
  for (auto grid = grids_.begin(); grid != grids_.end();) {
    if (!grid->failure && grid->finished != cluster_grid(grid->launch).volume()) {
      ++grid;
      continue;
    }
    std::list<Grid> ended;
    ended.splice(ended.end(), grids_, grid++);
    ended.front().launch.on_finish(std::move(ended.front().failure));
  }
}

}  // namespace heddle::device
