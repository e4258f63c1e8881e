#include "profile/model/memory/sector_cache.h"

#include <utility>

namespace heddle::profile::model {

SectorCache::Entry& SectorCache::access(uint32_t set_index, Line line, Victim& victim) {
  Set& set = sets_[set_index];
  if (set.epoch != epoch_) set = {.epoch = epoch_};
  uint32_t found = 0;
  for (uint32_t way = 0; way < kWays; ++way) found += set.tags[way] == line + 1 ? way + 1 : 0;
  if (found == 0) {
    const unsigned way = set.order >> 60;
    set.order = std::rotl(set.order, 4);
    victim = {std::exchange(set.tags[way], line + 1) - 1, std::exchange(set.entries[way], {})};
    return set.entries[way];
  }
  // The lowest nibble that is zero here is the way's place in the order.
  constexpr uint64_t kOnes = 0x1111111111111111;
  const uint64_t way = found - 1;
  const uint64_t differences = set.order ^ way * kOnes;
  const unsigned place = std::countr_zero((differences - kOnes) & ~differences & 8 * kOnes) - 3;
  const uint64_t later = (uint64_t{1} << place) - 1;
  set.order = (set.order & ~(later << 4 | 15)) | (set.order & later) << 4 | way;
  return set.entries[way];
}

}  // namespace heddle::profile::model
