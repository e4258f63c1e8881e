// Findings on their way from the checked processes to `heddle check`.
#pragma once

#include <utility>

#include "report/finding.h"
#include "report/records.h"

namespace heddle::report {

// Names the folder of records. A process checks itself when this is set.
inline constexpr const char* kCheckVariable = "HEDDLE_CHECK";

// It is thread-safe.
class FindingWriter {
 public:
  explicit FindingWriter(const std::filesystem::path& folder) : records_(folder) {}

  // Writing an id again updates that finding's count.
  void write(uint64_t id, const Finding& finding) const;

 private:
  RecordWriter records_;
};

struct LoggedFinding {
  Finding finding;
  size_t process = 0;  // an index into FindingReader::programs()
};

class FindingReader {
 public:
  explicit FindingReader(std::filesystem::path folder) : records_(std::move(folder)) {}

  // Every finding so far. A later call returns the same ones first, with their new counts.
  const std::vector<LoggedFinding>& read();

  [[nodiscard]] const std::vector<std::string>& programs() const { return records_.programs(); }

 private:
  RecordReader records_;
  std::vector<LoggedFinding> findings_;
  std::map<std::pair<size_t, uint64_t>, size_t> indices_;  // by process and id
};

}  // namespace heddle::report
