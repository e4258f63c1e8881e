// Choosing among findings: --only, --skip and files of suppressions.
#pragma once

#include <optional>

#include "report/finding.h"

namespace heddle::report {

// Describes findings. All that is given must match, and names and paths are shell patterns.
struct Pattern {
  std::optional<FindingKind> kind;
  std::string kernel;
  // These three describe one frame of a place at fault.
  std::string file;
  uint32_t line = 0;
  std::string function;

  [[nodiscard]] bool matches(const Finding& finding) const;
};

// Reads a value of --only or --skip: kinds with commas between, or "kernel:PATTERN". Throws Error.
std::vector<Pattern> parse_selector(std::string_view text);

// Throws Error, with the file and line, for anything that it does not understand.
std::vector<Pattern> read_suppressions(const std::string& path);

struct Selection {
  std::vector<Pattern> only;  // of these, one kind and one kernel must match, if any is given
  std::vector<Pattern> skipped;
  std::vector<Pattern> suppressed;

  [[nodiscard]] bool filters_out(const Finding& finding) const;
  [[nodiscard]] bool suppresses(const Finding& finding) const;
};

}  // namespace heddle::report
