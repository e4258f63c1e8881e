// How the processes of a run tell the command what they saw. Each appends records to a file of its own in
// one folder, so a crash loses nothing that was written, and every child of a build or a test suite is heard.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::report {

// It is thread-safe. If the folder cannot be written, it says so once and the program carries on.
class RecordWriter {
 public:
  explicit RecordWriter(const std::filesystem::path& folder);

  // A record is a line of text, given without its newline. It is in the file when this returns.
  void append(std::string_view record) const;

 private:
  std::filesystem::path file_;
  mutable std::atomic<bool> has_failed_ = false;
};

struct Record {
  size_t process = 0;  // an index into RecordReader::programs()
  std::string text;
};

class RecordReader {
 public:
  explicit RecordReader(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // What has been written since the last call, process by process in the order in which they began. A line
  // that is unfinished is left for later. Throws Error for a file of another version.
  std::vector<Record> read_new();

  // The name of each process met so far, with or without records.
  [[nodiscard]] const std::vector<std::string>& programs() const { return programs_; }

 private:
  struct Progress {
    size_t process = 0;
    uint64_t bytes_read = 0;
  };

  void read_new(const std::filesystem::path& file, Progress& progress, std::vector<Record>& records);

  std::filesystem::path folder_;
  std::map<std::filesystem::path, Progress> files_;
  std::vector<std::string> programs_;
};

}  // namespace heddle::report
