#include "device/run_queue.h"

#include <algorithm>

#include "device/turns.h"

namespace heddle::device {
namespace {

// A worker takes about this much at a time: enough to hide the lock, and the cost of waking another.
constexpr uint64_t kBatchNanoseconds = 30'000;

// A grid is shared if each worker gets this much. In a run of launches, the others are still awake.
constexpr uint64_t kShareNanoseconds = 4'000;

// Another cluster starts after each that polls, but only after this many that are merely slow.
constexpr unsigned kPatience = 64;

// The card starts a block only when all but a residency's worth of those before it have finished.
bool has_room(const Grid& grid) {
  const Launch& launch = grid.launch;
  return grid.unstarted.begin()->second < grid.finished + resident_clusters(launch) ||
         launch.environment->stopped;
}

uint64_t start_of_share(const Grid& grid, unsigned share) {
  return grid.clusters / grid.shares * share + std::min<uint64_t>(share, grid.clusters % grid.shares);
}

}  // namespace

// Each worker begins with the same share of every grid, whose data its caches may still hold.
void RunQueue::add(std::shared_ptr<Grid> grid) {
  grid->clusters = cluster_grid(grid->launch).volume();
  const Kernel& kernel = *grid->launch.kernel;
  const uint64_t cost = kernel.nanoseconds_per_cluster.load(std::memory_order_relaxed);
  if (!kernel.may_wait_for_other_blocks) {
    const uint64_t most = std::min<uint64_t>(workers_, grid->clusters);
    grid->shares = std::clamp<uint64_t>(
        std::min<uint64_t>(grid->clusters, UINT32_MAX) * cost / kShareNanoseconds, 1, most);
  }
  for (unsigned share = 0; share < grid->shares; ++share)
    grid->unstarted.emplace(start_of_share(*grid, share + 1), start_of_share(*grid, share));
  open(grid);
}

void RunQueue::open(const std::shared_ptr<Grid>& grid) {
  auto position = open_.end();
  while (position != open_.begin() && (*std::prev(position))->launch.priority > grid->launch.priority)
    --position;
  open_.insert(position, grid);
}

bool RunQueue::has_work() const { return !parked_.empty() || !open_.empty(); }

std::optional<Work> RunQueue::take(unsigned worker) {
  if (parked_.empty()) return open_.empty() ? std::nullopt : start_from(open_.begin(), worker);
  if (impatience_ >= kPatience) {
    impatience_ = 0;
    if (std::optional<Work> work = start_another()) return work;
  }
  return take_parked();
}

Work RunQueue::take_parked() {
  Work work = std::move(parked_.front());
  parked_.pop_front();
  return work;
}

// Grids take turns here whatever their priority, since any of them may be the one that is awaited.
std::optional<Work> RunQueue::start_another() {
  const auto position = std::ranges::find_if(open_, [](const auto& grid) { return has_room(*grid); });
  if (position == open_.end()) return std::nullopt;
  polls_ = 0;
  open_.splice(open_.end(), open_, position);
  return start_from(position);
}

std::optional<Work> RunQueue::start_from(Grids::iterator position, unsigned worker) {
  Work work{.grid = *position};
  auto& ranges = work.grid->unstarted;
  auto range = ranges.upper_bound(start_of_share(*work.grid, worker % work.grid->shares));
  if (range == ranges.end()) range = ranges.begin();
  auto& [end, first] = *range;
  work.first = first;
  work.end = first += batch_size(*work.grid, end - first);
  if (first == end) ranges.erase(range);
  if (ranges.empty()) open_.erase(position);
  return work;
}

uint64_t RunQueue::batch_size(const Grid& grid, uint64_t available) const {
  if (grid.launch.environment->stopped) return available;
  const Kernel& kernel = *grid.launch.kernel;
  const uint64_t cost = kernel.nanoseconds_per_cluster.load(std::memory_order_relaxed);
  if (cost == 0) return 1;
  if (available <= kBatchNanoseconds / cost) return available;
  // Blocks that wait for their predecessors would be run one after another by a long batch.
  if (kernel.may_wait_for_other_blocks) return 1;
  // Longer batches keep the hardware's prefetchers on one stream, as long as the tail stays short.
  const uint64_t shortest = std::max<uint64_t>(kBatchNanoseconds / cost, 1);
  return std::min(available, std::clamp(available / (8 * workers_ / grid.shares), shortest, 16 * shortest));
}

void RunQueue::park(Work work, Progress why) {
  if (work.first < work.end) {
    if (work.grid->unstarted.empty()) open(work.grid);
    work.grid->unstarted.emplace(work.end, work.first);
  }
  work.first = work.end;
  parked_.push_back(std::move(work));
  impatience_ += why == Progress::PollingGrid ? kPatience : 1;
  polls_ = why == Progress::PollingGrid ? polls_ + 1 : 0;
}

}  // namespace heddle::device
