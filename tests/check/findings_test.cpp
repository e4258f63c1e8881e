#include "check/findings.h"

#include <gtest/gtest.h>

#include <map>

#include "check/host/api_errors.h"

namespace heddle::check {
namespace {

class FindingsTest : public testing::Test {
 protected:
  void race(std::vector<report::Frame> one, std::vector<report::Frame> other) {
    findings.add({.kind = report::FindingKind::Race,
                  .places = {{.frames = std::move(one)}, {.frames = std::move(other)}}});
  }

  void fail(std::string_view name, bool is_ignored, uint64_t number) {
    errors.add({name, true, 1, is_ignored, number, {name.size()}});
  }

  size_t unseen_errors() {
    errors.report_all();
    return told.size();
  }

  std::map<uint64_t, report::Finding> told;
  Findings findings{[this](uint64_t id, const report::Finding& finding) { told[id] = finding; }};
  ApiErrors errors{findings, [](std::string_view, int, bool) { return std::string("an error"); }};
};

TEST_F(FindingsTest, TheUsersLinesInAnyOrderAreOneFinding) {
  race({{"/usr/local/cuda/include/cccl/a.h", 1}, {"a.cu", 5}}, {{"a.cu", 9}});
  race({{"a.cu", 9}}, {{"/usr/local/cuda/include/cccl/a.h", 2}, {"a.cu", 5}});
  race({{"a.cu", 9}}, {{"a.cu", 6}});
  ASSERT_EQ(told.size(), 2);
  findings.flush();
  EXPECT_EQ(told.begin()->second.count, 2);
}

TEST_F(FindingsTest, WithoutLinesThePtxTellsThemApart) {
  for (const uint32_t line : {20, 20, 21}) race({{.ptx_line = 10}}, {{.ptx_line = line}});
  EXPECT_EQ(told.size(), 2);
}

TEST_F(FindingsTest, AnErrorThatIsFetchedLaterHasBeenSeen) {
  fail("cudaMalloc", true, 1);
  fail("cudaPeekAtLastError", false, 7);
  EXPECT_EQ(unseen_errors(), 0);
}

TEST_F(FindingsTest, AnErrorThatIsClearedAtOnceWasExpected) {
  fail("cudaMalloc", true, 1);
  fail("cudaSetDevice", true, 2);
  fail("cudaGetLastError", true, 3);
  EXPECT_EQ(unseen_errors(), 0);
}

TEST_F(FindingsTest, AnErrorThatIsClearedLaterIsLost) {
  fail("cudaMalloc", true, 1);
  fail("cudaGetLastError", true, 3);
  EXPECT_EQ(unseen_errors(), 1);
}

}  // namespace
}  // namespace heddle::check
