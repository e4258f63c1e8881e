#include "report/finding_log.h"

#include "support/diagnostics.h"
#include "tests/scratch.h"

namespace heddle::report {
namespace {

Finding race(uint64_t count) {
  const Frame frame{"a \"b\".cu", 14, 3, "f(int)", 90, "/bin/a", uint64_t{1} << 40};
  return {FindingKind::Race, "two\nlines", "k()", {{"write", "thread 3", {frame}, false}}, "Wait.", count};
}

TEST(FindingLog, KeepsEveryFieldAndTheHighestCount) {
  const test::ScratchFolder folder;
  const FindingWriter writer(folder.path());
  FindingReader reader(folder.path());
  writer.write(7, race(1));
  ASSERT_EQ(reader.read().size(), 1);
  writer.write(7, race(50));
  writer.write(7, race(20));
  ASSERT_EQ(reader.read().size(), 1);
  EXPECT_EQ(reader.read()[0].finding, race(50));
}

TEST(FindingLog, KeepsWritersApartAndKnowsTheSilentOnes) {
  const test::ScratchFolder folder;
  const FindingWriter first(folder.path()), silent(folder.path()), third(folder.path());
  third.write(0, race(3));
  first.write(0, race(1));
  FindingReader reader(folder.path());
  const auto& findings = reader.read();
  ASSERT_EQ(findings.size(), 2);
  EXPECT_EQ(findings[0].finding.count, 1);
  EXPECT_EQ(findings[1].process, 2);
  EXPECT_EQ(reader.programs(), std::vector<std::string>(3, "report_tests"));
}

TEST(Records, AnUnfinishedLineWaitsForItsEnd) {
  test::ScratchFolder folder;
  RecordReader reader(folder.path());
  folder.write("1", "heddle rec");
  EXPECT_TRUE(reader.read_new().empty());
  folder.write("1", "heddle records 1 app\none\ntw");
  EXPECT_EQ(reader.read_new().size(), 1);
  folder.write("1", "heddle records 1 app\none\ntwo\n");
  EXPECT_EQ(reader.read_new().at(0).text, "two");
}

TEST(Records, AnotherVersionIsRefused) {
  test::ScratchFolder folder;
  folder.write("1", "heddle records 2 app\n");
  EXPECT_THROW(RecordReader(folder.path()).read_new(), Error);
}

}  // namespace
}  // namespace heddle::report
