#include "support/demangle.h"

#include <gtest/gtest.h>

namespace heddle {
namespace {

TEST(Demangle, LeavesCppNamesWhole) {
  EXPECT_EQ(demangle("plain"), "plain");
  EXPECT_EQ(demangle("_ZN2ns1fB5cxx11Ei"), "ns::f[abi:cxx11](int)");
  EXPECT_EQ(demangle("_ZN8__main__1fEi"), "__main__::f(int)");
}

TEST(Demangle, DropsTheFileThatNvccNamesBeforeAStaticKernel) {
  EXPECT_EQ(demangle("__nv_static_23__47f70ebe_5_st_cu__Z1fv__Z4kernPi"), "kern(int*)");
  EXPECT_EQ(demangle("__nv_static_99_short"), "__nv_static_99_short");
}

TEST(Demangle, NamesNumbasFunctionsAsTheirAuthorsDid) {
  EXPECT_EQ(demangle("_ZN8__main__5scaleB2v1B6cw5_3dEf"), "scale(float)");
  EXPECT_EQ(demangle("_ZN5model4make12_3clocals_3e5scaleB3v12B6cw5_3dEf"), "model::make::scale(float)");
}

}  // namespace
}  // namespace heddle
