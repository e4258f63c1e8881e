// A profile on its way from the processes of a run to the command, as records.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "report/profile/run_profile.h"
#include "report/records.h"

namespace heddle::report {

// How the command asks a process for a profile. The first names the folder of records.
inline constexpr const char* kProfileVariable = "HEDDLE_PROFILE";
inline constexpr const char* kWarmCachesVariable = "HEDDLE_PROFILE_WARM_CACHES";
inline constexpr const char* kEveryLaunchVariable = "HEDDLE_PROFILE_EVERY_LAUNCH";

struct KernelProgress {
  std::string name;
  uint64_t finished_blocks = 0;
  uint64_t blocks = 0;
};

// It is not thread-safe.
class ProfileWriter {
 public:
  explicit ProfileWriter(const std::filesystem::path& folder) : file_(folder) {}

  // Returns the number by which spans refer to it.
  uint32_t add(const Measurement& measurement);
  void add(const Span& span);
  void add(const KernelProgress& progress);
  // Writes what has been added.
  void flush();

 private:
  void add_line(const std::string& line);

  RecordWriter file_;
  std::string pending_;
  uint32_t measurements_ = 0;
};

class ProfileReader {
 public:
  // Adds to `run`, which outlives it.
  ProfileReader(const std::filesystem::path& folder, RunProfile& run) : files_(folder), run_(run) {}

  // Throws Error for a damaged record.
  void read_new();

  [[nodiscard]] uint64_t launches() const { return launches_; }
  // Of the kernel that is being modelled, if it has been at it for a while.
  [[nodiscard]] const std::optional<KernelProgress>& progress() const { return progress_; }

 private:
  void read(const Record& record);

  RecordReader files_;
  RunProfile& run_;
  std::vector<std::vector<uint32_t>> measurements_;  // by process and number, their places in `run_`
  uint64_t launches_ = 0;
  std::optional<KernelProgress> progress_;
};

}  // namespace heddle::report
