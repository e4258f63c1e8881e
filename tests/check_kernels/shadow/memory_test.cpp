#include "check/shadow/actors.h"
#include "tests/check_kernels/kernel/fixture.h"

namespace heddle::test {
namespace {

using device::Access;

constexpr device::Address kStart = 0x10000;

check::ActivityPointer in_stream(uint32_t chain, std::vector<uint64_t> clock = {}) {
  auto activity = std::make_shared<check::Activity>();
  activity->chain = chain;
  activity->number = 1;
  activity->clock = std::move(clock);
  return activity;
}

class ShadowMemory : public Checks, public testing::Test {
 protected:
  ShadowMemory() { memory.add({.address = kStart, .size = 1000}); }
};

TEST_F(ShadowMemory, CopiesRaceOnlyWhereTheyOverlap) {
  memory.access(in_stream(1), kStart, 301, Access::Write);
  memory.access(in_stream(2), kStart + 301, 100, Access::Write);
  memory.access(in_stream(3, {0, 1, 1}), kStart, 1000, Access::Read);
  EXPECT_TRUE(found.empty());
  EXPECT_FALSE(memory.would_race(*in_stream(4), kStart + 404, 8, Access::Read));
  EXPECT_TRUE(memory.would_race(*in_stream(4), kStart + 404, 8, Access::Write));
  memory.access(in_stream(4, {0, 1}), kStart + 400, 1, Access::Read);
  EXPECT_EQ(found.size(), 1);
}

TEST_F(ShadowMemory, AFreeMustFollowEveryUse) {
  memory.access(in_stream(1), kStart, 4, Access::Read);
  memory.free(kStart, in_stream(2));
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].kind, Kind::UseAfterFree);
  EXPECT_TRUE(memory.locate(kStart + 8).is_freed);
}

TEST_F(ShadowMemory, OldCellsAreSweptBeforeTheirStampsComeRound) {
  memory.access(in_stream(1), kStart, 4, Access::Write);
  for (int quarter = 0; quarter < 4; ++quarter)
    memory.enlist({.count = check::kSweepInterval, .actor = std::make_shared<check::Actor>(in_stream(2))});
  memory.access(in_stream(3, {0, 1}), kStart, 4, Access::Write);
  EXPECT_TRUE(found.empty());
}

}  // namespace
}  // namespace heddle::test
