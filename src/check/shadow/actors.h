// Turns the stamp of a cell in global memory back into an activity, a block and a time. Each block, and
// each activity that is no kernel, has a serial number, and a block takes another whenever its time
// outgrows the stamp.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <shared_mutex>
#include <utility>

#include "check/activity.h"
#include "check/shadow/cell.h"
#include "check/shadow/knowledge.h"

namespace heddle::check {

inline constexpr unsigned kTimeBits = 9;
inline constexpr uint64_t kSerials = uint64_t{1} << (kStampBits - kTimeBits);
// Stamps repeat, so cells are swept away each time that this many serials have been given out.
inline constexpr uint64_t kSweepInterval = kSerials / 4;

constexpr uint64_t make_stamp(uint64_t serial, Time time) {
  return (serial % kSerials) << kTimeBits | time % (1U << kTimeBits);
}

// An activity that touches memory. Kernels say more than this of their cells.
class Actor {
 public:
  explicit Actor(ActivityPointer whose) : activity(std::move(whose)) {}
  virtual ~Actor() = default;

  [[nodiscard]] virtual bool is_kernel() const { return false; }
  [[nodiscard]] virtual Traits traits(Cell cell) const {
    return {.size_shift = 0, .writes = cell.writes != 0};
  }
  [[nodiscard]] virtual report::Place place(Cell cell, uint64_t /*block*/,
                                            device::Address /*address*/) const {
    return activity->place(cell.writes != 0 ? "write" : "read");
  }

  const ActivityPointer activity;
};

// Consecutive serials, for consecutive blocks of one actor.
struct Serials {
  uint64_t first = 0;
  uint64_t count = 0;
  std::shared_ptr<const Actor> actor;  // null if it was too long ago
  uint64_t block = 0;                  // the first one's index in its launch
  uint64_t name = 0;                   // and its first serial ever, which names it in a Moment
  Time time = 0;                       // what the times in their stamps count from
  bool follows_all = false;            // that have lower serials

  [[nodiscard]] bool contains(uint64_t serial) const { return serial - first < count; }
};

// It is thread-safe.
class Actors {
 public:
  // Fills in `first` and `follows_all`, and `name` unless it is set.
  Serials add(Serials serials);
  [[nodiscard]] Serials find(uint64_t serial) const;

  [[nodiscard]] uint64_t next_serial() const { return next_.load(std::memory_order_relaxed); }
  [[nodiscard]] uint64_t serial_of(Cell cell) const {
    const uint64_t next = next_serial();
    return next - (next - (cell.stamp >> kTimeBits)) % kSerials;
  }

  // A kernel has seen a flag that an activity in another stream wrote.
  void note_signal(const ActivityPointer& from, const ActivityPointer& to);
  // Whether such a flag lies between two activities.
  [[nodiscard]] bool has_signal_between(const Activity& earlier, const Activity& later) const;

 private:
  mutable std::shared_mutex mutex_;
  std::deque<Serials> serials_;
  std::vector<ActivityPointer> latest_;  // by chain
  std::atomic<uint64_t> next_ = 1;
  std::deque<std::pair<ActivityPointer, ActivityPointer>> signals_;
};

}  // namespace heddle::check
