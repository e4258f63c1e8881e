#include "driver/memory/spacing.h"

#include <gtest/gtest.h>

#include <set>

namespace heddle::driver {
namespace {

constexpr uint64_t kGiB = uint64_t{1} << 30;

TEST(SpacedZone, TheFirstRangesAreFarApartAtUnequalDistances) {
  SpacedZone zone(kGiB, 8192 * kGiB);
  std::set<uint64_t> distances;
  Address last = zone.take(kPageSize, kPageSize);
  for (int count = 0; count < 15; ++count) {
    const Address next = zone.take(kPageSize, kPageSize);
    distances.insert(next - last);
    last = next;
  }
  EXPECT_EQ(distances.size(), 15);
  EXPECT_GT(*distances.begin(), 16 * kGiB);
}

TEST(SpacedZone, FreedAddressesAreNotSoonUsedAgain) {
  SpacedZone zone(kGiB, 8192 * kGiB);
  Address last = 0;
  for (int count = 0; count < 100'000; ++count) {
    const Address next = zone.take(kPageSize, kPageSize);
    ASSERT_GT(next, last + kPageSize);
    last = next;
    zone.give_back(next);
  }
}

TEST(SpacedZone, AFullZoneStillGivesEveryPage) {
  SpacedZone zone(kGiB, 64 * kPageSize);
  std::set<Address> taken;
  while (const Address next = zone.take(kPageSize, kPageSize)) ASSERT_TRUE(taken.insert(next).second);
  EXPECT_EQ(taken.size(), 64);
}

}  // namespace
}  // namespace heddle::driver
