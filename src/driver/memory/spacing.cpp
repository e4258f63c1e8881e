#include "driver/memory/spacing.h"

#include <algorithm>
#include <bit>
#include <iterator>

namespace heddle::driver {
namespace {

// The first gaps are about this part of a zone: 24 GiB of 8 TiB, which a wrapped 32-bit index of doubles
// does not cross. They halve each time the count of ranges doubles, so each doubling takes 1/20 of the zone.
constexpr uint64_t kGapsInZone = 341;
constexpr uint64_t kWidestGaps = 16;

}  // namespace

// The distances vary, and are odd numbers of pages, so that no stride leads from one range to the next.
uint64_t SpacedZone::next_gap() const {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t pages = size_ / kPageSize / kGapsInZone / std::bit_floor(count_ / kWidestGaps + 1);
  return ((pages + (count_ * kGoldenRatio >> 40) % (pages / 4 + 1)) | 1) * kPageSize;
}

Address SpacedZone::first_fit(Address from, uint64_t size, uint64_t alignment, uint64_t gap) const {
  auto after = taken_.lower_bound(from);
  if (after != taken_.begin()) from = std::max(from, std::prev(after)->second);
  for (;; from = after++->second) {
    const Address start = device::align_up(from + gap, alignment);
    if (start + size + gap <= (after != taken_.end() ? after->first : start_ + size_)) return start;
    if (after == taken_.end()) return 0;
  }
}

Address SpacedZone::take(uint64_t size, uint64_t alignment) {
  Address start = first_fit(next_, size, alignment, next_gap());
  if (start == 0) start = first_fit(start_, size, alignment, next_gap());
  if (start == 0) start = first_fit(start_, size, alignment, 0);
  if (start == 0) return 0;
  ++count_;
  next_ = taken_[start] = start + size;
  return start;
}

SpacedRanges::SpacedRanges(Address start, uint64_t span)
    : zones_{SpacedZone(start, span / 2), SpacedZone(start + span / 2, span / 2),
             SpacedZone(start + span, span / 4), SpacedZone(start + span + span / 4, span / 4)} {}

Address SpacedRanges::take(Side side, uint64_t size, uint64_t alignment) {
  const std::lock_guard lock(mutex_);
  return zones_[index(side, size < kPageSize)].take(device::align_up(size, kPageSize), alignment);
}

void SpacedRanges::give_back(Address start) {
  const std::lock_guard lock(mutex_);
  for (SpacedZone& zone : zones_) zone.give_back(start);
}

}  // namespace heddle::driver
