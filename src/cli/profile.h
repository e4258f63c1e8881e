// `heddle profile`: runs a target under the timing model, and reports what the card would have taken.
#pragma once

#include <optional>
#include <string>

#include "cli/process.h"
#include "cli/target.h"

namespace heddle::cli {

// The status when the program succeeded, but was slower than its baseline allows.
inline constexpr int kSlowerThanBaseline = 1;

struct ProfileOptions {
  std::optional<std::string> html;
  std::optional<std::string> json;
  std::optional<std::string> csv;
  std::optional<std::string> trace;
  std::optional<std::string> kernel;
  std::optional<std::string> baseline;
  std::optional<std::string> fail_above;
  std::string caches = "cold";
  bool every_launch = false;
};

// Throws Error for a bad option before anything is run.
Ending profile(const device::MachineSettings& settings, const Target& target, const ProfileOptions& options);

}  // namespace heddle::cli
