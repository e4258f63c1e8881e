// Judges each access against the earlier ones to the same bytes. Two race if one writes, they are not both
// strong within each other's scope, and neither happens before the other (manual, section 8.7).
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "check/kernel/bounds.h"
#include "check/kernel/order.h"

namespace heddle::check {

class Races {
 public:
  Races(Watch& watch, Order& order, const Bounds& bounds)
      : watch_(watch), order_(order), bounds_(bounds), actors_(watch.memory.actors()) {}

  void start();

  // For global memory, it also returns whether all the bytes were defined; see Shadow::access.
  bool add(const WarpAccess& access, const Run& run, const Target& target);

  // Judges an access to shared memory, and leaves no trace of it.
  void glance(const WarpAccess& access, const Run& run);

  // Ends a pending access to shared memory: it counts as done now, by `finisher`'s warp and lanes.
  void complete(Address address, uint32_t bytes, Cell pending, const device::Warp& warp, Cell finisher);

 private:
  // An earlier access, as far as its cell tells.
  struct Past {
    Cell cell;
    Moment moment;
    const Serials* serials;
    uint64_t block;  // its number in its launch
  };
  // The access in hand.
  struct Present {
    const WarpAccess& access;
    const Run& run;
    const Target& target;
    const BlockOrder& block;
    const WarpOrder& warp;
    Cell cell;
  };
  struct SharedShadow {
    std::vector<History> lines;
    std::vector<Spill> spills;

    Spill& spill_at(size_t line) {
      spills.resize(lines.size());
      return spills[line];
    }
  };
  struct Known {
    Serials serials;
    bool is_ordered;
  };

  [[nodiscard]] inline Crowd crowd_in_shared(const Present& now) const;
  [[nodiscard]] Past past_in_shared(Cell cell) const;
  void for_each_shared_cell(Address address, uint32_t bytes, auto visit);
  uint64_t late_stamp(const Present& now, unsigned rank);
  Fate judge_global(const Present& now, Cell old, Address line, WordMask words);
  Fate judge(const Present& now, const Past& past, Address line, WordMask words);
  [[nodiscard]] bool is_plainly_ordered(const Present& now, const Past& past) const;
  [[nodiscard]] Scope scope_between(const Present& now, const Past& past) const;
  [[nodiscard]] Fate as_peer(const Present& now, const Past& past) const;
  Fate judge_conflict(const Present& now, const Past& past, Address line, WordMask words);
  bool is_ordered_in_openmp(const Present& now, const Past& past);
  bool is_ordered(const Present& now, unsigned lane, const Past& past, unsigned past_lane);
  [[nodiscard]] bool is_harmless(const Present& now, unsigned lane, const Past& past,
                                 unsigned past_lane) const;
  void check_proxy(const Present& now, const Past& past, Address address);

  // In race_report.cpp.
  void report(const Present& now, unsigned lane, const Past& past, Address address);
  [[nodiscard]] std::string advise(const Present& now, unsigned lane, const Past& past,
                                   Address address) const;

  Watch& watch_;
  Order& order_;
  const Bounds& bounds_;
  Actors& actors_;
  std::vector<SharedShadow> shared_;            // by rank
  std::vector<std::vector<uint64_t>> serials_;  // by rank and by the time's high bits; 0 if there is none yet
  std::array<Known, 8> known_{};
  size_t next_known_ = 0;
  const Actor* known_for_ = nullptr;
};

// A cell in shared memory has room for its block's rank and its whole time.
constexpr uint64_t shared_stamp(unsigned rank, Time time) { return uint64_t{rank} << 31 | time; }

}  // namespace heddle::check
