// One bug shows itself many times: in each process that runs the code, and at each pair of lines that race.
// This folds those findings into one.
#pragma once

#include <set>

#include "report/finding_log.h"

namespace heddle::report {

struct Bug {
  Finding finding;             // the first, with every place at fault and the whole count
  std::set<size_t> processes;  // indices into Verdict::programs
  size_t id = 0;               // the first finding's index, which stays the same as more arrive
};

// All that a check has to say.
struct Verdict {
  std::vector<Bug> bugs;
  std::vector<std::string> programs;  // of the processes that used CUDA
  size_t filtered = 0;                // bugs that --only and --skip hid
  size_t suppressed = 0;
  int status = 0;  // the target's own, as a shell gives it
  int signal = 0;  // that ended it, if one did
};

// The findings have their host frames resolved.
std::vector<Bug> fold(const std::vector<LoggedFinding>& findings);

}  // namespace heddle::report
