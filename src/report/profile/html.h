// A profile as one page that needs no other file and no network. The page's parts are in page/.
#pragma once

#include <string>

#include "report/profile/run_profile.h"
#include "report/profile/summary.h"
#include "report/sources.h"

namespace heddle::report {

std::string profile_as_html(const RunProfile& run, const ProfileSummary& summary, SourceFiles& sources);

}  // namespace heddle::report
