#include "testing.h"

namespace {

class FourGpus : public testing::Environment {
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    setenv("HEDDLE_GPUS", "4", 1);
    for (const char* name : {"CUDA_VISIBLE_DEVICES", "HEDDLE_DEVICE", "HEDDLE_MEMORY", "HEDDLE_SET"})
      unsetenv(name);
  }
};

const testing::Environment* const kEnvironment = testing::AddGlobalTestEnvironment(new FourGpus);

}  // namespace
