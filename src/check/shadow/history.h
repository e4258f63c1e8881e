// The accesses to one line of memory that a later access could still race with. Eight cells cover any set
// of the line's words each. When those run out, cells spill to a table with two for every word.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <utility>

#include "check/shadow/cell.h"
#include "check/shadow/matches.h"

namespace heddle::check {

inline constexpr uint32_t kLineBytes = 128;
inline constexpr uint32_t kLineWords = kLineBytes / 4;

// A bit for each word of a line.
using WordMask = uint32_t;
using EachWord = device::EachLane;

struct Spill {
  std::array<std::array<Cell, 2>, kLineWords> cells;
};

// What becomes of an old access. One that is alike and unordered, as two reads are, is a peer. Of its
// peers an access keeps the farthest, since whatever is ordered with those two is likely to be with all.
enum class Fate : uint8_t {
  Kept,
  Settled,  // kept, and ordered before the whole of the new access's Crowd
  Dropped,
  PeerInWarp,
  PeerInBlock,
  PeerInLaunch,
  PeerElsewhere
};

// Accesses that cannot race with each other, such as the reads of a block between two barriers. Once a word
// has two of them that are far apart, the rest would change nothing, and are not looked at.
struct Crowd {
  uint32_t name = 0;  // 0 for an access that is in none
  Fate far = Fate::PeerElsewhere;
};

// All zeros is an empty one.
class History {
 public:
  // Calls judge(old cell, the words in common) for each that overlaps, and then adds the new one. spill()
  // gives the line's Spill, and is called only when that is needed.
  template <class Judge, class FindSpill>
  void add(Cell cell, WordMask words, Crowd crowd, Judge&& judge, FindSpill&& spill) {
    WordMask crowded = 0;
    bool is_calm = crowd.name != 0 && cell.bytes == 0xf;
    const auto judge_and_count = [&](Cell old, WordMask common) __attribute__((always_inline)) {
      const Fate fate = judge(old, common);
      is_calm &= fate != Fate::Kept;
      crowded |= fate >= crowd.far && old.bytes == 0xf ? common : 0;
      return fate;
    };
    judge_own(cell, words, judge_and_count);
    if ((spilled_ & words) != 0) judge_spilled(cell, words, judge_and_count, spill());
    insert(cell, words, spill);
    const uint64_t before = crowd_ >> kLineWords == crowd.name ? crowd_ : uint64_t{crowd.name} << kLineWords;
    std::atomic_ref(crowd_).store(before | (is_calm ? crowded : 0), std::memory_order_relaxed);
  }

  // Whether add() can be left out. This alone needs no lock.
  [[nodiscard]] bool is_crowded(WordMask words, Crowd crowd) {
    const uint64_t known = std::atomic_ref(crowd_).load(std::memory_order_relaxed);
    return known >> kLineWords == crowd.name && (words & ~known) == 0;
  }

  // Calls change(cell&) for every cell. It may empty it.
  template <class Change, class FindSpill>
  void for_each(WordMask words, Change&& change, FindSpill&& spill) {
    for (const unsigned i : EachWord(overlapping(words))) {
      if ((words_[i] & words) == 0) continue;
      const auto before = std::bit_cast<Cell>(cells_[i]);
      Cell after = before;
      change(after);
      if (after == before) continue;
      const WordMask changed = words_[i] & words;
      words_[i] &= ~words;
      if (after.bytes != 0) insert(after, changed, spill);
    }
    for (const unsigned word : EachWord(spilled_ & words)) {
      for (Cell& cell : spill().cells[word]) {
        if (cell.bytes != 0) change(cell);
      }
    }
  }

  [[nodiscard]] bool empty() const { return spilled_ == 0 && overlapping(~WordMask{0}) == 0; }

 private:
  static constexpr unsigned kCells = 8;

  [[nodiscard]] uint32_t overlapping(WordMask words) const {
    return matches(words_, 0U, words) ^ ((1U << kCells) - 1);
  }

  [[gnu::always_inline]] static Fate fate_of(Cell old, Cell cell, WordMask words, auto& judge) {
    if ((old.bytes & cell.bytes) == 0) return Fate::Kept;
    const Fate fate = judge(old, words);
    return (old.bytes & ~cell.bytes) == 0 ? fate : Fate::Kept;
  }

  void judge_own(Cell cell, WordMask words, auto& judge) {
    unsigned farthest = kCells;
    Fate distance = Fate::Dropped;
    for (const unsigned i : EachWord(overlapping(words))) {
      const Fate fate = fate_of(std::bit_cast<Cell>(cells_[i]), cell, words_[i] & words, judge);
      if (fate == Fate::Dropped) words_[i] &= ~words;
      if (fate <= Fate::Dropped) continue;
      if (fate <= distance) {
        words_[i] &= ~(words_[farthest] & words);
        continue;
      }
      if (farthest != kCells) words_[farthest] &= ~(words_[i] & words);
      farthest = i;
      distance = fate;
    }
  }

  // Words that have the same two cells are judged together.
  [[gnu::noinline]] void judge_spilled(Cell cell, WordMask words, auto& judge, Spill& spill) {
    for (WordMask left = spilled_ & words; left != 0;) {
      std::array<Cell, 2> pair = spill.cells[std::countr_zero(left)];
      WordMask alike = 0;
      for (; left != 0 && spill.cells[std::countr_zero(left)] == pair; left &= left - 1)
        alike |= left & -left;
      std::array<Fate, 2> fates;
      std::ranges::transform(pair, fates.begin(), [&](Cell old) { return fate_of(old, cell, alike, judge); });
      const std::array<Cell, 2> before = pair;
      if (fates[0] == Fate::Dropped || (fates[0] > Fate::Dropped && fates[1] > fates[0])) pair[0] = {};
      if (fates[1] == Fate::Dropped || (fates[1] > Fate::Dropped && fates[0] >= fates[1])) pair[1] = {};
      if (pair[0].bytes == 0 && pair[1].bytes == 0) spilled_ &= ~alike;
      for (const unsigned word : EachWord(pair != before ? alike & spilled_ : 0)) spill.cells[word] = pair;
    }
  }

  [[gnu::always_inline]] void insert(Cell cell, WordMask words, auto& spill) {
    // A vacant cell has no words, whatever it holds.
    const uint32_t same = matches(cells_, std::bit_cast<uint64_t>(cell));
    const uint32_t places = same != 0 ? same : matches(words_, 0U);
    if (places == 0) return overflow(cell, words, spill());
    cells_[std::countr_zero(places)] = std::bit_cast<uint64_t>(cell);
    words_[std::countr_zero(places)] |= words;
  }

  // Spills the new cell, or an old one with fewer words.
  [[gnu::noinline]] void overflow(Cell cell, WordMask words, Spill& table) {
    for (unsigned i = 0; i < kCells && !std::has_single_bit(words); ++i) {
      if (std::popcount(words_[i]) >= std::popcount(words)) continue;
      cell = std::bit_cast<Cell>(std::exchange(cells_[i], std::bit_cast<uint64_t>(cell)));
      std::swap(words_[i], words);
    }
    for (const unsigned word : EachWord(words)) {
      if (!device::has_lane(spilled_, word)) table.cells[word] = {};
      insert_spilled(table.cells[word], cell);
    }
    spilled_ |= words;
  }

  // With no room, it forgets an access like the new one, or else a read.
  static void insert_spilled(std::array<Cell, 2>& pair, Cell cell) {
    const auto worth = [&](Cell old) {
      if (old.with_bytes(0) == cell.with_bytes(0)) return 0;
      if (old.bytes == 0) return 1;
      return old.is_like(cell) ? 2 : 3 + static_cast<int>(old.writes);
    };
    Cell& victim = pair[worth(pair[0]) < worth(pair[1]) ? 0 : 1];
    victim = worth(victim) == 0 ? cell.with_bytes(cell.bytes | victim.bytes) : cell;
  }

  std::array<uint64_t, kCells> cells_;
  std::array<WordMask, kCells> words_;
  uint64_t crowd_;  // its name, above the words that it has filled
  WordMask spilled_;
};

constexpr WordMask words_touched(uint32_t offset, uint32_t size) {
  return ~WordMask{0} >> (kLineWords - 1 - (offset + size - 1) / 4) & ~WordMask{0} << offset / 4;
}

// Calls visit(words, bytes of each) for the whole words in a part of a line, and for those at its ends.
template <class Visit>
[[gnu::always_inline]] inline void for_each_word_mask(uint32_t offset, uint32_t size, Visit&& visit) {
  for (const uint32_t end = offset + size; offset < end;) {
    const uint32_t whole = offset % 4 == 0 ? (end - offset) / 4 : 0;
    const uint32_t bytes = std::min(4 - offset % 4, end - offset);
    visit(~WordMask{0} >> (kLineWords - std::max(whole, 1U)) << offset / 4, ((1U << bytes) - 1)
                                                                                << offset % 4);
    offset += whole != 0 ? 4 * whole : bytes;
  }
}

// Calls visit(the line's address, offset, size) for each line's part of a range.
template <class Visit>
[[gnu::always_inline]] inline void for_each_line(device::Address address, uint64_t size, Visit&& visit) {
  for (const device::Address end = address + size; address < end;) {
    const uint32_t offset = address % kLineBytes;
    const uint32_t part = std::min<uint64_t>(kLineBytes - offset, end - address);
    visit(address - offset, offset, part);
    address += part;
  }
}

}  // namespace heddle::check
