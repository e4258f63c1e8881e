// A profile as a table: a row for each launch, and a column for each of Nsight Compute's metrics.
#pragma once

#include <string>

#include "report/profile/run_profile.h"

namespace heddle::report {

std::string profile_as_csv(const RunProfile& run);

}  // namespace heddle::report
