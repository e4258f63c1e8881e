// The accesses to one line of memory that a later access could still race with. A few cells cover any set
// of the line's words each. When those run out, cells spill to a table with two for every word.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "check/shadow/cell.h"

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
enum class Fate : uint8_t { Kept, Dropped, PeerInWarp, PeerInBlock, PeerInLaunch, PeerElsewhere };

// All zeros is an empty one.
template <unsigned kCells>
class History {
 public:
  // Calls judge(old cell, the words in common) for each that overlaps, and then adds the new one. spill()
  // gives the line's Spill, and is called only when that is needed.
  template <class Judge, class FindSpill>
  void add(Cell cell, WordMask words, Judge&& judge, FindSpill&& spill) {
    judge_own(cell, words, judge);
    if ((spilled_ & words) != 0) judge_spilled(cell, words, judge, spill());
    insert(cell, words, spill);
  }

  // Calls change(cell&) for every cell. It may empty it.
  template <class Change, class FindSpill>
  void for_each(WordMask words, Change&& change, FindSpill&& spill) {
    for (unsigned i = 0; i < kCells; ++i) {
      if ((words_[i] & words) == 0) continue;
      const Cell before = cells_[i];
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

  [[nodiscard]] bool empty() const {
    return spilled_ == 0 && std::ranges::all_of(words_, [](WordMask words) { return words == 0; });
  }

 private:
  static Fate fate_of(Cell old, Cell cell, WordMask words, auto& judge) {
    if ((old.bytes & cell.bytes) == 0) return Fate::Kept;
    const Fate fate = judge(old, words);
    return (old.bytes & ~cell.bytes) == 0 ? fate : Fate::Kept;
  }

  void judge_own(Cell cell, WordMask words, auto& judge) {
    unsigned farthest = kCells;
    Fate distance = Fate::Dropped;
    for (unsigned i = 0; i < kCells; ++i) {
      if ((words_[i] & words) == 0) continue;
      const Fate fate = fate_of(cells_[i], cell, words_[i] & words, judge);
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

  void judge_spilled(Cell cell, WordMask words, auto& judge, Spill& spill) {
    for (const unsigned word : EachWord(spilled_ & words)) {
      auto& [first, second] = spill.cells[word];
      const Fate of_first = fate_of(first, cell, 1U << word, judge);
      const Fate of_second = fate_of(second, cell, 1U << word, judge);
      if (of_first == Fate::Dropped || (of_first > Fate::Dropped && of_second > of_first)) first = {};
      if (of_second == Fate::Dropped || (of_second > Fate::Dropped && of_first >= of_second)) second = {};
      if (first.bytes == 0 && second.bytes == 0) spilled_ &= ~(1U << word);
    }
  }

  void insert(Cell cell, WordMask words, auto& spill) {
    unsigned vacant = kCells;
    for (unsigned i = 0; i < kCells; ++i) {
      if (words_[i] == 0) {
        vacant = i;
      } else if (cells_[i] == cell) {
        words_[i] |= words;
        return;
      }
    }
    if (vacant != kCells) {
      cells_[vacant] = cell;
      words_[vacant] = words;
      return;
    }
    for (unsigned i = 0; i < kCells && !std::has_single_bit(words); ++i) {
      if (std::popcount(words_[i]) >= std::popcount(words)) continue;
      std::swap(cells_[i], cell);
      std::swap(words_[i], words);
    }
    Spill& table = spill();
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

  std::array<Cell, kCells> cells_;
  std::array<WordMask, kCells> words_;
  WordMask spilled_;
};

// Calls visit(words, bytes of each) for the whole words in a part of a line, and for those at its ends.
template <class Visit>
void for_each_word_mask(uint32_t offset, uint32_t size, Visit&& visit) {
  const uint32_t end = offset + size;
  const uint32_t first = (offset + 3) / 4;
  const uint32_t last = end / 4;
  if (offset % 4 != 0) visit(1U << offset / 4, ((1U << std::min(size, 4U)) - 1) << offset % 4 & 0xf);
  if (first < last) visit(static_cast<WordMask>((uint64_t{1} << last) - (uint64_t{1} << first)), 0xf);
  if (end % 4 != 0 && last >= first) visit(1U << last, (1U << end % 4) - 1);
}

// Calls visit(the line's address, offset, size) for each line's part of a range.
template <class Visit>
void for_each_line(device::Address address, uint64_t size, Visit&& visit) {
  for (const device::Address end = address + size; address < end;) {
    const uint32_t offset = address % kLineBytes;
    const uint32_t part = std::min<uint64_t>(kLineBytes - offset, end - address);
    visit(address - offset, offset, part);
    address += part;
  }
}

}  // namespace heddle::check
