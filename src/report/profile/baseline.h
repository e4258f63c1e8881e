// Compares a profile with an earlier one that was kept as JSON: each kernel's total time, and the whole
// run's.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "report/profile/run_profile.h"
#include "report/profile/summary.h"

namespace heddle::report {

struct Baseline {
  std::string file;
  std::string device;
  std::string caches;
  std::map<std::string, double> kernels;  // nanoseconds, by name
  std::optional<double> run_time;

  // Leaves only these kernels to compare.
  void select(const std::function<bool(const std::string&)>& is_selected);
};

// Throws Error, naming the file and what is wrong with it.
Baseline read_baseline(const std::string& file);

// 0.05 from "5%" or "5". Throws Error.
double parse_percentage(const std::string& text);

struct Comparison {
  std::string text;  // it has no final newline
  bool has_failed = false;
};

// It fails if something takes longer by more than `limit`, or if there is a limit and no kernel to compare.
Comparison compare(const Baseline& baseline, const RunProfile& run, const ProfileSummary& summary,
                   std::optional<double> limit);

}  // namespace heddle::report
