// A profile for the terminal.
#pragma once

#include <string>

#include "report/profile/run_profile.h"
#include "report/profile/summary.h"
#include "report/sources.h"

namespace heddle::report {

// It has no final newline.
std::string profile_as_text(const RunProfile& run, const ProfileSummary& summary, SourceFiles& sources);

}  // namespace heddle::report
