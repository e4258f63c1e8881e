// A run's spans laid out in rows for a timeline: by process, then the host's threads, then each GPU's
// streams.
#pragma once

#include <string>
#include <vector>

#include "report/profile/run_profile.h"

namespace heddle::report {

// Spans that overlap, such as nested ranges or the branches of a graph, go on further tracks of the same
// name.
struct Track {
  uint32_t process = 0;
  std::string name;                // "GPU 0, stream 2"
  std::vector<const Span*> spans;  // in order of time
};

std::vector<Track> lay_out_tracks(const RunProfile& run);

}  // namespace heddle::report
