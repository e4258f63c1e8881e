// Findings as a person reads them in a terminal. Each text is one diagnostic, without the "heddle: ".
#pragma once

#include "report/check/bugs.h"
#include "report/sources.h"

namespace heddle::report {

// What happened, where, and what to do. A count that is still growing is left out.
std::string describe(const Bug& bug, const std::vector<std::string>& programs, bool is_count_final,
                     SourceFiles& sources);

// One line: its kind, its first place and its count.
std::string recall(const Bug& bug);

std::string summarize(const Verdict& verdict);

}  // namespace heddle::report
