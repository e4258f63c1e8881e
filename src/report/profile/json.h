// A profile as JSON, for scripts and for use as a baseline. docs/profiling.md describes it.
#pragma once

#include <string>
#include <string_view>

#include "report/profile/run_profile.h"
#include "report/profile/summary.h"

namespace heddle::report {

inline constexpr std::string_view kProfileReport = "profile";
// Members may be added within a version, but none removed or changed.
inline constexpr int kProfileFormat = 1;

std::string profile_as_json(const RunProfile& run, const ProfileSummary& summary);

}  // namespace heddle::report
