#include "profile/repeats.h"

#include <gtest/gtest.h>

#include <array>

namespace heddle::profile {
namespace {

// Returns whether the launch was modelled.
bool launch(Repeats& repeats, std::array<int, 2> arguments, double nanoseconds) {
  const auto bytes = std::as_bytes(std::span(arguments));
  if (repeats.admit(bytes)) return false;
  repeats.note_modelled(bytes, nanoseconds);
  return true;
}

TEST(Repeats, AnArgumentThatNeverMatteredMayChangeButNoOther) {
  Repeats repeats;
  int modelled = 0;
  for (int step = 0; step < 10'000; ++step) modelled += launch(repeats, {step, 256}, 5000) ? 1 : 0;
  EXPECT_LT(modelled, 250);
  EXPECT_GT(modelled, 150);
  EXPECT_TRUE(launch(repeats, {0, 1024}, 20'000));
  EXPECT_TRUE(launch(repeats, {0, 1024}, 20'000));
}

TEST(Repeats, LaunchesWhoseTimeVariesAreAllModelled) {
  Repeats repeats;
  for (int step = 0; step < 200; ++step) EXPECT_TRUE(launch(repeats, {}, step % 10 == 0 ? 6000 : 5000));
}

}  // namespace
}  // namespace heddle::profile
