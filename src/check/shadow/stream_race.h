// Races between whole activities: kernels and copies in different streams, and the host.
#pragma once

#include <optional>

#include "check/shadow/region.h"

namespace heddle::check {

// Whether two accesses of unordered activities, at least one a write, are how one signals to the other,
// or may be ordered by such a signal.
bool is_signalling(const Actors& actors, const Visit& earlier, const Visit& later);

report::Finding describe_stream_race(const Region& region, const Visit& earlier, const Visit& later);

}  // namespace heddle::check
