#include "check/host/order.h"

#include <gtest/gtest.h>

namespace heddle::check {
namespace {

using driver::TaskPointer;

class OrderTest : public testing::Test {
 protected:
  TaskPointer begin(const std::vector<TaskPointer>& after, const TaskPointer& parent = nullptr) {
    const auto task = std::make_shared<Task>();
    order.submit(*task, after, parent, false, false);
    order.start(*task);
    return task;
  }

  TaskPointer run(const std::vector<TaskPointer>& after, const TaskPointer& parent = nullptr,
                  const TaskPointer& awaited = nullptr) {
    TaskPointer task = begin(after, parent);
    order.end(Task::of(task), awaited);
    return task;
  }

  static bool follows(const TaskPointer& later, const TaskPointer& earlier) {
    return Task::of(later).activity->follows(*Task::of(earlier).activity);
  }

  Order order;
};

TEST_F(OrderTest, HavingRunFirstOrdersNothing) {
  const TaskPointer first = run({});
  EXPECT_FALSE(follows(run({}), first));
  EXPECT_TRUE(follows(run({run({}, nullptr, first)}), first));
  order.host_follows(Task::of(first));
  EXPECT_TRUE(follows(run({}), first));
}

TEST_F(OrderTest, ManyGraphLaunchesKeepTheClocksShort) {
  TaskPointer launch = run({});
  TaskPointer earlier = launch;
  for (int turn = 0; turn < 1000; ++turn) {
    launch = begin({launch});
    const TaskPointer root = run({}, launch);
    const TaskPointer left = run({root}, launch);
    const TaskPointer right = run({root}, launch);
    ASSERT_TRUE(follows(root, earlier) && follows(right, root) && !follows(right, left));
    order.end(Task::of(launch), nullptr);
    earlier = right;
  }
  EXPECT_LE(Task::of(launch).done.size(), 4);
}

TEST_F(OrderTest, UnorderedStreamsShareABoundedNumberOfChains) {
  TaskPointer last;
  for (size_t count = 0; count < 4 * Order::kMostChains; ++count) last = run({});
  EXPECT_LE(Task::of(last).done.size(), Order::kMostChains);
}

TEST_F(OrderTest, AStreamKeepsOnlyItsLastTask) {
  TaskPointer last = run({});
  const std::weak_ptr<driver::Task> first = last;
  last = run({last});
  EXPECT_TRUE(first.expired());
}

}  // namespace
}  // namespace heddle::check
