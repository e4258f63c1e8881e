// A profile's parts as JSON text, member for member. Records and the page are made of these; the form that
// users keep is in json.h.
#pragma once

#include <string>
#include <string_view>

#include "report/profile/profile_log.h"
#include "report/profile/run_profile.h"

namespace heddle::report {

// Bytes that are not UTF-8 become U+FFFD.
std::string encode(std::string_view text);
std::string encode(const Measurement& measurement);
std::string encode(const KernelProgress& progress);
std::string encode(const Span& span);

// Each throws Error unless the text came from encode().
void decode(std::string_view text, Measurement& measurement);
void decode(std::string_view text, KernelProgress& progress);
void decode(std::string_view text, Span& span);

}  // namespace heddle::report
