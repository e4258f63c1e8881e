// Which of a finding's frames a person should look at.
#pragma once

#include "report/finding.h"
#include "support/symbolizer.h"

namespace heddle::report {

inline bool is_host_code(const Frame& frame) { return !frame.binary.empty(); }

// Gives host frames their source lines, and drops those that only nvcc and the C library put there.
void resolve_host_frames(Finding& finding, Symbolizer& symbolizer);

// The same for frames that have their lines.
void drop_scaffolding(std::vector<Frame>& host_frames);

// The frames in the user's files, innermost first. If there is none, the best stand-ins for them.
std::vector<Frame> telling_frames(const Place& place);

struct Location {
  Frame frame;
  const Place* place = nullptr;
};

// The places at fault, each followed by the lines that it was inlined into or called from, in no more than
// six different lines. If all of them lie in a library, the user's lines that led there come first.
std::vector<Location> locations_of(const Finding& finding);

}  // namespace heddle::report
