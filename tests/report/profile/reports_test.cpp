#include <gtest/gtest.h>

#include <fstream>

#include "report/profile/advice.h"
#include "report/profile/baseline.h"
#include "report/profile/csv.h"
#include "report/profile/encoding.h"
#include "report/profile/html.h"
#include "report/profile/json.h"
#include "report/profile/tracks.h"
#include "report/profile/wording.h"
#include "support/diagnostics.h"
#include "tests/scratch.h"

namespace heddle::report {
namespace {

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

void add_launch(RunProfile& run, const std::string& name, double nanoseconds, uint32_t blocks = 1) {
  const double start = run.spans.empty() ? 0 : run.spans.back().end;
  run.programs = {"app"};
  run.spans.push_back({.kind = SpanKind::Kernel,
                       .start = start,
                       .end = start + nanoseconds,
                       .measurement = static_cast<uint32_t>(run.measurements.size())});
  run.add({name,
           name,
           {{blocks, 1, 1}, {32, 1, 1}},
           {.nanoseconds = nanoseconds, .metrics = {{"gpu__time_duration.sum", nanoseconds}}},
           true});
}

RunProfile run_of(const std::string& name, double nanoseconds) {
  RunProfile run;
  add_launch(run, name, nanoseconds);
  return run;
}

TEST(ProfileWording, NumbersHaveThreeDigits) {
  EXPECT_EQ(format_time(999), "999 ns");
  EXPECT_EQ(format_time(38'040), "38.0 µs");
  EXPECT_EQ(format_time(999'600), "1.00 ms");
  EXPECT_EQ(format_time(7200e9), "7200 s");
  EXPECT_EQ(format_count(1'234'567), "1,234,567");
}

TEST(ProfileSummary, ShapesStayApartUnlessThereAreMany) {
  RunProfile run;
  for (uint32_t blocks = 1; blocks <= kMostShapes; ++blocks) add_launch(run, "sweep", 10, blocks);
  EXPECT_EQ(summarize(run).kernels.size(), kMostShapes);
  add_launch(run, "sweep", 1000, 99);
  const ProfileSummary summary = summarize(run);
  ASSERT_EQ(summary.kernels.size(), 1);
  EXPECT_EQ(describe_launches(summary.kernels[0]), "9 launches in 9 shapes, from 10 ns to 1.00 µs");
  EXPECT_EQ(summary.kernels[0].typical->shape.blocks(), 99);
}

TEST(ProfileAdvice, AWasteCountsOnlyIfItsUnitIsTheLimit) {
  Measurement kernel = run_of("tiled", 1e5).measurements[0];
  KernelProfile& profile = kernel.profile;
  profile.lines = {{.line = 3, .shared = {10, 10, 10}}, {.line = 5, .shared = {10, 320, 10}}};
  profile.bound = Bound::Throughput;
  profile.busiest = Unit::L1;
  profile.utilisation[static_cast<size_t>(Unit::L1)] = 0.9;
  profile.utilisation[static_cast<size_t>(Unit::Fp32)] = 0.4;
  const Advice advice = advise(kernel).at(0);
  EXPECT_EQ(advice.kind, "bank-conflicts");
  EXPECT_EQ(advice.line, 5);
  EXPECT_DOUBLE_EQ(advice.saving, 0.6);

  profile.busiest = Unit::Fp32;
  profile.utilisation[static_cast<size_t>(Unit::Fp32)] = 0.99;
  EXPECT_TRUE(advise(kernel).empty());
}

TEST(ProfileEncoding, AMeasurementSurvivesItsRecord) {
  Measurement kernel = run_of("k\n\xff", 1).measurements[0];
  kernel.profile.worst_shared = {.line = 7};
  kernel.profile.blocks = {{9, 2, 10, 20}};
  Measurement read;
  decode(encode(kernel), read);
  EXPECT_EQ(read.name, "k\n\uFFFD");
  EXPECT_EQ(encode(read), encode(kernel));
  EXPECT_THROW(decode("{", read), Error);
}

TEST(ProfileForms, NamesStayText) {
  const RunProfile run = run_of("=1+\"</script><b>\"", 1);
  EXPECT_TRUE(has(profile_as_csv(run), R"(,"'=1+""</script><b>""",)"));
  SourceFiles sources;
  const std::string page = profile_as_html(run, summarize(run), sources);
  EXPECT_TRUE(has(page, R"(\u003c/script>\u003cb>)"));
  EXPECT_FALSE(has(page, "<b>"));
}

TEST(ProfileTracks, OverlappingSpansGetRowsOfTheirOwn) {
  RunProfile run;
  run.spans = {
      {SpanKind::Range, "inner", 0, 5}, {SpanKind::Range, "outer", 0, 10}, {SpanKind::Range, "next", 10, 12}};
  const std::vector<Track> tracks = lay_out_tracks(run);
  ASSERT_EQ(tracks.size(), 2);
  EXPECT_EQ(tracks[0].spans, (std::vector<const Span*>{&run.spans[1], &run.spans[2]}));
}

class ProfileBaseline : public testing::Test {
 protected:
  Baseline read(const std::string& text) {
    std::ofstream(file_) << text;
    return read_baseline(file_);
  }

  std::string refusal(const std::string& text) try {
    read(text);
    return "";
  } catch (const Error& error) {
    return error.what();
  }

  Comparison against(const RunProfile& run) { return compare(read(json), run, summarize(run), 0.05); }

  const RunProfile old = run_of("k", 1000);
  const std::string json = profile_as_json(old, summarize(old));

 private:
  test::ScratchFolder folder_;
  std::string file_ = folder_.path() / "old.json";
};

TEST_F(ProfileBaseline, FailsOnlyAboveTheLimit) {
  EXPECT_FALSE(against(run_of("k", 500)).has_failed);
  EXPECT_FALSE(against(run_of("k", 1050)).has_failed);
  EXPECT_TRUE(against(run_of("k", 1051)).has_failed);
}

TEST_F(ProfileBaseline, ANewKernelCountsInTheWholeRun) {
  RunProfile run = old;
  add_launch(run, "more", 100);
  EXPECT_TRUE(has(against(run).text, "the whole run: from 1.00 µs to 1.10 µs  <- over the limit"));
}

TEST_F(ProfileBaseline, AnotherProgramsDoesNotPass) { EXPECT_TRUE(against(run_of("other", 1)).has_failed); }

TEST_F(ProfileBaseline, NamesWhatIsWrongWithAFile) {
  EXPECT_EQ(read("\xEF\xBB\xBF" + json + "\r\n").kernels.at("k"), 1000);
  EXPECT_TRUE(has(refusal(""), "not JSON"));
  EXPECT_TRUE(has(refusal(json.substr(0, json.size() - 5)), "damaged"));
  EXPECT_TRUE(has(refusal("[1]"), "not a profile"));
  EXPECT_TRUE(has(refusal(R"({"format": 1, "findings": []})"), "not a profile"));
  EXPECT_TRUE(has(refusal(R"({"format": 2, "report": "profile"})"), "version 2"));
  EXPECT_TRUE(has(refusal(std::string(json).insert(json.rfind(':') + 1, "-")), "-1000 for a time"));
}

}  // namespace
}  // namespace heddle::report
