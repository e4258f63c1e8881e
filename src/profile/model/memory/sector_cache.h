// The tags of a set-associative cache whose lines are filled a sector at a time. It evicts the line that was
// used least recently.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "profile/model/memory/request.h"

namespace heddle::profile::model {

class SectorCache {
 public:
  static constexpr unsigned kWays = 16;

  struct Entry {
    uint32_t arrival = 0;  // the low bits of when the pending sectors come
    Sectors valid = 0;
    Sectors pending = 0;  // of the valid
    Sectors dirty = 0;
    uint8_t written = 0;  // bytes of the dirty sectors that are not valid

    // When those sectors are there, or `now` if they are.
    [[nodiscard]] Cycle ready(Sectors sectors, Cycle now) const {
      constexpr uint32_t kLongestWait = 1 << 24;
      const uint32_t wait = arrival - static_cast<uint32_t>(now);
      return (sectors & pending) != 0 && wait < kLongestWait ? now + wait : now;
    }
    void fill(Sectors sectors, Cycle now, Cycle at) {
      const Cycle earlier = ready(pending, now);
      pending = (earlier > now ? pending : 0) | sectors;
      arrival = earlier > at ? earlier : at;
      valid |= sectors;
    }
  };

  struct Victim {
    Line line = 0;
    Entry entry;
  };

  explicit SectorCache(size_t sets) : sets_(sets) {}

  // Numbers that follow one another get different sets, and any stride gets them at random.
  static uint32_t spread(uint32_t number, uint32_t sets) {
    const uint32_t set = number % sets + scramble(number / sets, sets);
    return set < sets ? set : set - sets;
  }

  [[nodiscard]] uint32_t sets() const { return sets_.size(); }
  // Finds a line, or makes room for it. `victim` is written only then.
  Entry& access(uint32_t set, Line line, Victim& victim);
  Entry& access(Line line, Victim& victim) { return access(spread(line, sets()), line, victim); }
  // Into the host's own cache.
  void prefetch(uint32_t set) const {
    __builtin_prefetch(&sets_[set].tags);
    __builtin_prefetch(&sets_[set].order);
    __builtin_prefetch(&sets_[set].entries[kWays / 2]);
  }
  // In constant time.
  void clear() { ++epoch_; }

 private:
  static constexpr uint64_t kFirstOrder = 0xfedcba9876543210;

  struct alignas(64) Set {
    std::array<uint32_t, kWays> tags{};  // a line's number plus one
    uint64_t order = kFirstOrder;        // a way in each nibble, with the latest used in the lowest
    uint64_t epoch = 0;
    std::array<Entry, kWays> entries{};
  };

  std::vector<Set> sets_;
  uint64_t epoch_ = 0;
};

}  // namespace heddle::profile::model
