// A profile's timeline in the Trace Event format, which Perfetto and chrome://tracing open.
#pragma once

#include <string>

#include "report/profile/run_profile.h"

namespace heddle::report {

std::string profile_as_trace(const RunProfile& run);

}  // namespace heddle::report
