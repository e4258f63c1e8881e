// The changes to a kernel, or to a program, that would most likely save the most time.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/profile/run_profile.h"
#include "report/profile/summary.h"

namespace heddle::report {

struct Advice {
  std::string_view kind;  // in JSON: "bank-conflicts"
  std::string title;      // what to do, in a few words
  std::string text;       // why, and how
  double saving = 0;      // a rough share of the time, which ranks it
  std::string file;       // as in LineProfile
  uint32_t line = 0;      // 0 for none
};

inline constexpr std::string_view kNoAdvice = "No simple change stands out: nothing is wasted that matters.";

// At most three, the most valuable first. A change that would save only a few percent is left out.
std::vector<Advice> advise(const Measurement& kernel);

// The same for what happens between the kernels.
std::vector<Advice> advise(const ProfileSummary& summary);

}  // namespace heddle::report
