// Findings for other programs to read. docs/checking.md describes both formats.
#pragma once

#include "report/check/bugs.h"
#include "report/sources.h"

namespace heddle::report {

std::string to_json(const Verdict& verdict);

// SARIF 2.1.0, which code-scanning services and editors show beside the source.
std::string to_sarif(const Verdict& verdict, std::string_view heddle_version, SourceFiles& sources);

}  // namespace heddle::report
