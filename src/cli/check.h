// `heddle check`: runs the target with the checker in each of its processes, and reports what they find.
#pragma once

#include "cli/target.h"

namespace heddle::cli {

// The exit status when anything was found. ThreadSanitizer's is the same.
inline constexpr int kFoundBugs = 66;

struct CheckOptions {
  std::optional<std::string> json;
  std::optional<std::string> sarif;
  Words only;
  Words skip;
  Words suppressions;
};

// Returns how this process should end.
Ending check(const device::MachineSettings& settings, Target target, const CheckOptions& options);

}  // namespace heddle::cli
