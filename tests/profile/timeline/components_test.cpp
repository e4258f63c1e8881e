#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

#include "profile/timeline/compute.h"
#include "profile/timeline/links.h"
#include "profile/timeline/residency.h"

namespace heddle::profile {
namespace {

constexpr uint64_t kMiB = 1 << 20;

TEST(Calendar, LaterWorkTakesWhatIsLeft) {
  Calendar link;
  EXPECT_EQ(book(0, 100, {{&link, 0.75}}).end, 100);
  const Interval second = book(0, 100, {{&link, 0.5}});  // at half speed, then alone
  EXPECT_EQ(second.start, 0);
  EXPECT_EQ(second.end, 150);
  const Interval third = book(0, 50, {{&link, 1}});
  EXPECT_EQ(third.start, 100);
  EXPECT_EQ(third.end, 175);
}

TEST(Calendar, FillsAGapBeforeEarlierBookings) {
  Calendar link;
  book(1000, 100, {{&link, 1}});
  EXPECT_EQ(book(0, 100, {{&link, 1}}).end, 100);
}

TEST(Calendar, TheScarcestResourceDecides) {
  Calendar taken;
  Calendar idle;
  book(0, 100, {{&taken, 1}});
  EXPECT_EQ(book(0, 10, {{&idle, 1}, {&taken, 0.1}}).start, 100);
  EXPECT_EQ(book(0, 10, {{&idle, 1}, {&taken, 0}}).start, 0);
}

TEST(Compute, SmallGridsOverlapAndFullOnesTakeTurns) {
  Card card;
  for (int i = 0; i < 4; ++i) EXPECT_EQ(book_kernel(card, 0, 1, {100, 0.25, 0.1, 0.1}).end, 101);
  EXPECT_EQ(book_kernel(card, 0, 1, {100, 1, 0.1, 0.1}).end, 201);
}

TEST(Compute, KernelsShareDram) {
  Card card;
  book_kernel(card, 0, 0, {100, 0.1, 0.1, 1});
  EXPECT_EQ(book_kernel(card, 0, 0, {100, 0.1, 0.1, 1}).end, 200);
}

class Machine : public testing::Test {
 protected:
  const device::Spec spec = device::load_spec("h100");
  const device::Timing& timing = *spec.timing;
  std::vector<Card> cards{3};
  Links links{spec, cards};
};

TEST_F(Machine, ALargeProductTakesItsOperationsOverTheCalibratedRate) {
  const Load load = estimate_load({driver::LibraryCost::Precision::Double, 1e13, 1e6}, spec);
  EXPECT_NEAR(load.nanoseconds * timing.cublas.dgemm.gflops / 1e13, 1, 0.001);
}

TEST_F(Machine, CopiesOneWayTakeTurnsOnlyOnTheSameCard) {
  const Booking first = links.copy(0, {kPinned, 0, 64 * kMiB});
  EXPECT_DOUBLE_EQ(links.copy(0, {kPinned, 0, 64 * kMiB}).end, 2 * first.end);
  EXPECT_DOUBLE_EQ(links.copy(0, {kPinned, 1, 64 * kMiB}).end, first.end);
}

TEST_F(Machine, CopiesBothWaysReachTheDuplexRate) {
  links.copy(0, {kPinned, 0, 2048 * kMiB});
  EXPECT_NEAR(1024 * kMiB / links.copy(0, {0, kPinned, 1024 * kMiB}).end / timing.pcie.duplex_gbps, 1, 0.1);
}

TEST_F(Machine, PeersShareTheReceiversNvlink) {
  const Booking first = links.copy(0, {0, 1, 4096 * kMiB});
  EXPECT_NEAR(4096 * kMiB / first.end / timing.nvlink.gbps, 1, 0.01);
  EXPECT_DOUBLE_EQ(links.copy(0, {1, 0, 4096 * kMiB}).end, first.end);
  EXPECT_DOUBLE_EQ(links.copy(0, {2, 1, 4096 * kMiB}).end, 2 * first.end);
}

TEST(Residency, MovesOnlyWhatIsElsewhere) {
  const std::vector<std::byte> memory(5 * kMiB);
  Residency residency;
  residency.add(kMiB, memory);
  EXPECT_TRUE(residency.move(6 * kMiB, 1, 0).empty());
  EXPECT_EQ(residency.move(kMiB, 1, 0).at(0).bytes, 2 * kMiB);
  EXPECT_EQ(residency.move(kMiB, 100 * kMiB, 0).at(0).bytes, 3 * kMiB);
  EXPECT_TRUE(residency.move(kMiB, 5 * kMiB, 0).empty());
  EXPECT_EQ(residency.move(kMiB, 5 * kMiB, 1).at(0).from, 0);
}

TEST(Residency, WhatTheHostWritesGoesBackToIt) {
  std::vector<std::byte> memory(4 * kMiB);
  Residency residency;
  residency.add(kMiB, memory);
  residency.move(kMiB, memory.size(), 0);
  memory[0] = std::byte{1};  // a kernel's write
  residency.lend_to_host();
  memory[2 * kMiB] = std::byte{1};
  EXPECT_EQ(residency.take_back().at(0).bytes, 2 * kMiB);
  EXPECT_EQ(residency.find(kMiB), 0);
  EXPECT_EQ(residency.find(3 * kMiB), kPinned);
}

}  // namespace
}  // namespace heddle::profile
