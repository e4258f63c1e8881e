// The words and number formats that all forms of a profile share.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "report/profile/run_profile.h"
#include "report/profile/summary.h"
#include "report/words.h"

namespace heddle::report {

struct Term {
  std::string_view key;  // in JSON
  std::string_view name;
  std::string_view meaning;
};

const Term& term(Unit unit);
const Term& term(Stall stall);
const Term& term(SpanKind kind);

// Each has three significant digits: "38.0 µs", "12.6 MB" and "1.25 T". Their prefixes are decimal.
std::string format_time(double nanoseconds);
std::string format_bytes(double bytes);
std::string format_quantity(double value, std::string_view unit);

// 0.5 is "50%".
std::string format_share(double share);

// "96×128 blocks of 32×8 threads".
std::string describe_shape(const LaunchShape& shape);
// "3 launches", with their spread if they differ.
std::string describe_launches(const KernelGroup& group);
// The rate, or that the time is an estimate.
std::string describe_work(const WorkTotal& work);

// What a reader must know before trusting the figures of a device, or of a group. Each is a sentence.
std::vector<std::string> caveats(const ModelledDevice& device);
std::vector<std::string> caveats(const KernelGroup& group);

}  // namespace heddle::report
