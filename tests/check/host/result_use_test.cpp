#include "check/host/result_use.h"

#include <gtest/gtest.h>

#include <vector>

#include "check/host/call_stack.h"

namespace heddle::check {
namespace {

using Code = std::vector<uint8_t>;

// The code after each return address, innermost first.
bool ignores(std::vector<Code> frames) {
  std::vector<uintptr_t> addresses;
  for (Code& code : frames) {
    code.resize(32);
    addresses.push_back(reinterpret_cast<uintptr_t>(code.data()));
  }
  return ignores_result(addresses);
}

TEST(ResultUse, ReadingIsLookingAndOverwritingIsNot) {
  EXPECT_FALSE(ignores({{0x85, 0xc0}}));                         // test eax, eax
  EXPECT_FALSE(ignores({{0x89, 0x45, 0xfc}}));                   // mov [rbp - 4], eax
  EXPECT_TRUE(ignores({{0x31, 0xc0}}));                          // xor eax, eax
  EXPECT_TRUE(ignores({{0x0f, 0x1f, 0x00, 0xe8, 0, 0, 0, 0}}));  // nop [rax]; call
}

TEST(ResultUse, OnePathThatReadsIsEnough) {
  EXPECT_FALSE(ignores({{0x74, 0x02, 0x31, 0xc0, 0x85, 0xc0}}));  // jz past the xor, to a test
}

TEST(ResultUse, AWrapperLeavesItToItsCaller) {
  EXPECT_TRUE(ignores({{0xc9, 0xc3}, {0x31, 0xc0}}));  // leave; ret
  EXPECT_FALSE(ignores({{0xc9, 0xc3}, {0x85, 0xc0}}));
}

CallStack from_helper() { return capture_call_stack(); }

TEST(CallStack, CallsAtTheSameDepthAreToldApart) {
  std::vector<CallStack> stacks;
  for (int turn = 0; turn < 2; ++turn) {
    stacks.push_back(from_helper());
    stacks.push_back(from_helper());
  }
  EXPECT_NE(stacks[0], stacks[1]);
  EXPECT_EQ(stacks[0], stacks[2]);
  EXPECT_EQ(stacks[1], stacks[3]);
}

}  // namespace
}  // namespace heddle::check
