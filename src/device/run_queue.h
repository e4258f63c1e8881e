// Decides what a free worker does next. Blocks that may wait for others start in order. One that may be
// waiting is parked and lets others start, up to as many as the card would hold, which gives the card's
// forward progress.
// The worker pool's lock guards all of it.
#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <optional>

#include "device/cluster.h"
#include "device/launch.h"

namespace heddle::device {

struct Grid {
  Launch launch;
  uint64_t clusters = 0;
  uint64_t finished = 0;
  std::map<uint64_t, uint64_t> unstarted;  // ranges of clusters, by their end
  unsigned shares = 1;                     // into which they were first cut
  std::optional<Failure> failure;
};

// One parked cluster to resume, or else a range of clusters to start.
struct Work {
  std::shared_ptr<Grid> grid;
  std::unique_ptr<Cluster> parked;
  uint64_t first = 0;
  uint64_t end = 0;
};

class RunQueue {
 public:
  explicit RunQueue(unsigned workers) : workers_(workers) {}

  void add(std::shared_ptr<Grid> grid);
  [[nodiscard]] bool has_work() const;
  std::optional<Work> take(unsigned worker);

  // Takes back a cluster that stepped aside, and the rest of the range that it came from.
  void park(Work work, Progress why);
  // Whether a whole turn of the parked clusters has only polled, with nothing left to start.
  [[nodiscard]] bool is_only_polling() const { return polls_ > parked_.size(); }
  void note_progress() { polls_ = 0; }

  // For an inquiry, which gives a turn to all that is parked, and then to all that has room to start.
  [[nodiscard]] const std::deque<Work>& parked() const { return parked_; }
  Work take_parked();
  std::optional<Work> start_another();

 private:
  using Grids = std::list<std::shared_ptr<Grid>>;

  void open(const std::shared_ptr<Grid>& grid);
  std::optional<Work> start_from(Grids::iterator position, unsigned worker = 0);
  [[nodiscard]] uint64_t batch_size(const Grid& grid, uint64_t available) const;

  unsigned workers_;
  Grids open_;  // those with unstarted clusters, by priority
  std::deque<Work> parked_;
  unsigned impatience_ = 0;
  size_t polls_ = 0;
};

}  // namespace heddle::device
