// The shadow of one allocation: a byte for each byte that is touched, and four more where threads
// touch it in a scattered way. It is thread-safe.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "check/shadow/actors.h"
#include "check/shadow/history.h"
#include "check/shadow/memory.h"
#include "check/shadow/spin_lock.h"

namespace heddle::check {

// A bit for each byte of a line.
using ByteMask = unsigned __int128;

constexpr ByteMask byte_mask(uint32_t offset, uint32_t size) {
  return ~ByteMask{0} >> (kLineBytes - size) << offset;
}

// One access, with all that it takes to describe it.
struct Visit {
  std::shared_ptr<const Actor> actor;
  Cell cell{};
  uint64_t block = 0;
  device::Address address = 0;

  [[nodiscard]] report::Place place() const { return actor->place(cell, block, address); }
};

// The shadow proper, which is let go when the allocation is freed and no kernel is using it.
class Shadow {
 public:
  explicit Shadow(const Allocation& allocation);

  // Adds an access to the histories, with judge(old cell, its line's address, words), and notes that what
  // it writes is defined. Returns whether all the bytes were defined before.
  template <class Judge>
  bool access(device::Address address, uint64_t size, Cell cell, Crowd crowd, Judge&& judge) {
    bool was_defined = true;
    for_each_line(address, size, [&](device::Address start, uint32_t offset, uint32_t part) {
      Line& line = line_at(start);
      if (line.history.is_crowded(words_touched(offset, part), crowd)) return;
      const std::lock_guard lock(line.lock);
      was_defined &= !tracks_definedness_ || (byte_mask(offset, part) & ~line.defined) == 0;
      for_each_word_mask(offset, part, [&](WordMask words, unsigned bytes) {
        line.history.add(
            cell.with_bytes(bytes), words, was_defined ? crowd : Crowd{},
            [&](Cell old, WordMask common) { return judge(old, start, common); },
            [&]() -> Spill& { return spill_at(start); });
      });
      if (cell.writes != 0) line.defined |= byte_mask(offset, part);
    });
    return was_defined;
  }

  void inspect(device::Address address, uint64_t size, const std::function<void(Cell)>& visit);

  // These two take at most a line's worth, at any address, with the first byte in the lowest bit.
  ByteMask undefined_bytes(device::Address address, uint32_t size);
  void set_undefined_bytes(device::Address address, uint32_t size, ByteMask undefined);

  // Empties the cells whose serials come before this one.
  void sweep(const Actors& actors, uint64_t serial);

  // Adds to what has been released through a word to a whole GPU or more, and reads that.
  void publish(device::Address address, const ActivityPointer& by, Scope scope, const Knowledge& knowledge);
  [[nodiscard]] bool has_publications() const { return has_publications_.load(std::memory_order_acquire); }
  Knowledge published(device::Address address, const Activity& reader, Scope scope);

 private:
  struct alignas(64) Line {
    ByteMask defined;
    [[no_unique_address]] History history;
    SpinLock lock;
  };
  static_assert(sizeof(Line) == kLineBytes);
  struct Publication {
    ActivityPointer by;
    Knowledge knowledge;
  };

  Line& line_at(device::Address start) {
    return static_cast<Line*>(lines_.get())[(start - first_) / kLineBytes];
  }
  Spill& spill_at(device::Address start) {
    Spill* spills = spills_.load(std::memory_order_acquire);
    return (spills != nullptr ? spills : make_spills())[(start - first_) / kLineBytes];
  }
  Spill* make_spills();

  device::Address first_;
  uint64_t line_count_;
  bool tracks_definedness_;
  std::shared_ptr<void> lines_;
  std::atomic<Spill*> spills_ = nullptr;
  std::atomic<bool> has_publications_ = false;

  std::mutex mutex_;
  std::shared_ptr<void> spill_storage_;
  std::unordered_map<uint64_t, Publication> publications_;
};

class Region : public Allocation {
 public:
  explicit Region(Allocation allocation) : Allocation(std::move(allocation)) {}

  [[nodiscard]] bool contains(device::Address start, uint64_t bytes) const {
    return start - address < size && bytes <= size - (start - address);
  }
  [[nodiscard]] bool is_freed() const { return is_freed_.load(std::memory_order_relaxed); }
  // "a 400-byte device allocation", or a variable's name.
  [[nodiscard]] std::string describe() const;
  // Where it was allocated and freed, as background.
  [[nodiscard]] std::vector<report::Place> places() const;

  // Notes that an actor uses it. Null once it is freed.
  std::shared_ptr<Shadow> open(const std::optional<Visit>& visit = std::nullopt);
  // Returns the latest visit of each chain of activities.
  std::vector<Visit> close(ActivityPointer by, std::optional<report::Place> in_kernel = std::nullopt);
  // Null if nothing has used it.
  std::shared_ptr<Shadow> shadow() const;

 private:
  std::atomic<bool> is_freed_ = false;
  mutable std::mutex mutex_;
  std::shared_ptr<Shadow> shadow_;
  std::vector<Visit> visits_;
  ActivityPointer freed_by_;
  std::optional<report::Place> freed_in_kernel_;
};

}  // namespace heddle::check
