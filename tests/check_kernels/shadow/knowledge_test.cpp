#include "check/shadow/knowledge.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace heddle::check {
namespace {

TEST(Knowledge, JoinsAsAPlainVectorClockDoes) {
  using Plain = std::map<std::tuple<uint64_t, unsigned, unsigned>, Time>;
  std::mt19937 random(1);
  std::vector<std::pair<Knowledge, Plain>> clocks(8);
  for (int step = 0; step < 300; ++step) {
    auto& [knowledge, plain] = clocks[random() % clocks.size()];
    const uint64_t block = uint64_t{1} << random() % 40;
    const unsigned warp = random() % 32;
    LaneTimes times{};
    const unsigned lane = random() % 32;
    times[lane] = 1 + random() % 100;
    knowledge.add(Knowledge::of_warp(block, warp, times));
    Plain added = {{{block, warp, lane}, times[lane]}};
    const auto [other, others] = clocks[random() % clocks.size()];
    knowledge.add(other);
    for (const Plain& each : {added, others}) {
      for (const auto& [thread, time] : each) plain[thread] = std::max(plain[thread], time);
    }
  }
  for (const auto& [knowledge, plain] : clocks) {
    for (const auto& [thread, time] : plain) {
      const auto [block, warp, lane] = thread;
      EXPECT_TRUE(knowledge.covers({block, warp, lane, time - 1}));
      EXPECT_FALSE(knowledge.covers({block, warp, lane, time}));
      EXPECT_FALSE(knowledge.covers({block, warp, kEveryLane, 0}));
    }
  }
}

TEST(Knowledge, OfABlockCoversAllItsThreads) {
  const Knowledge knowledge = Knowledge::of_block(7, 3);
  EXPECT_TRUE(knowledge.covers({7, 31, kEveryLane, 2}));
  EXPECT_FALSE(knowledge.covers({7, 0, 0, 3}));
  EXPECT_FALSE(knowledge.covers({8, 0, 0, 0}));
}

}  // namespace
}  // namespace heddle::check
