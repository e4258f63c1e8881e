#include "report/records.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>

#include "support/diagnostics.h"

namespace heddle::report {
namespace {

namespace fs = std::filesystem;

// A file's first line is this, and then the program's name.
constexpr std::string_view kHeader = "heddle records 1 ";

// Names sort by age. A process's id alone would not do, since ids are used again.
std::string new_file_name() {
  return fmt::format("{:020}-{}", std::chrono::steady_clock::now().time_since_epoch().count(), getpid());
}

}  // namespace

RecordWriter::RecordWriter(const fs::path& folder) : file_(folder / new_file_name()) {
  std::string program = program_invocation_short_name;
  std::ranges::replace(program, '\n', ' ');
  append(std::string(kHeader) + program);
}

// The file is not kept open: a program may close a descriptor that it does not know, and reuse its number.
void RecordWriter::append(std::string_view record) const {
  const std::string line = std::string(record) + '\n';
  const int file = open(file_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  const ssize_t written = file < 0 ? -1 : write(file, line.data(), line.size());
  if (written != std::ssize(line) && !has_failed_.exchange(true)) {
    print_diagnostic(fmt::format("the report will be incomplete: cannot write {}: {}", file_.string(),
                                 std::strerror(written < 0 ? errno : ENOSPC)));
  }
  if (file >= 0) close(file);
}

std::vector<Record> RecordReader::read_new() {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) files_.try_emplace(entry.path());
  std::vector<Record> records;
  for (auto& [file, progress] : files_) {
    std::error_code failure;
    if (fs::file_size(file, failure) > progress.bytes_read) read_new(file, progress, records);
  }
  return records;
}

void RecordReader::read_new(const fs::path& file, Progress& progress, std::vector<Record>& records) {
  std::ifstream stream(file, std::ios::binary);
  stream.seekg(static_cast<std::streamoff>(progress.bytes_read));
  for (std::string line; std::getline(stream, line) && !stream.eof();) {
    if (progress.bytes_read > 0) {
      records.push_back({progress.process, line});
    } else if (line.starts_with(kHeader)) {
      progress.process = programs_.size();
      programs_.push_back(line.substr(kHeader.size()));
    } else {
      throw Error(fmt::format("{} was not written by this version of Heddle", file.string()));
    }
    progress.bytes_read += line.size() + 1;
  }
}

}  // namespace heddle::report
