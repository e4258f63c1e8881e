#include "report/check/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "report/check/frames.h"
#include "report/check/kinds.h"
#include "report/sources.h"
#include "support/diagnostics.h"
#include "support/text.h"

namespace heddle::report {
namespace {

bool fits(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

// A function may be named with or without its signature, its template arguments and its namespaces.
bool names(const std::string& pattern, const std::string& function) {
  const std::string name = name_without_signature(function);
  const auto is_named = [&](const std::string& spelling) {
    return fits(pattern, spelling) || fits("*::" + pattern, spelling);
  };
  return !function.empty() &&
         (pattern == function || is_named(name) || is_named(name.substr(0, name.find('<'))));
}

// A relative pattern may begin at any folder, so that it holds in every checkout.
bool locates(const std::string& pattern, const std::string& file) {
  const std::string wanted = std::filesystem::path(pattern).lexically_normal();
  const std::string path = std::filesystem::path(file).lexically_normal();
  return !file.empty() && (fits(wanted, path) || fits("*/" + wanted, path));
}

bool has_frame(const Pattern& pattern, const Place& place) {
  return place.is_at_fault && std::ranges::any_of(place.frames, [&](const Frame& frame) {
           return (pattern.file.empty() || locates(pattern.file, frame.file)) &&
                  (pattern.line == 0 || pattern.line == frame.line) &&
                  (pattern.function.empty() || names(pattern.function, frame.function));
         });
}

// A race between streams has a kernel on each side.
bool involves(const std::string& kernel, const Finding& finding) {
  return names(kernel, finding.kernel) || std::ranges::any_of(finding.places, [&](const Place& place) {
           return place.is_at_fault && !place.frames.empty() && !is_host_code(place.frames.back()) &&
                  names(kernel, place.frames.back().function);
         });
}

bool any_matches(const std::vector<Pattern>& patterns, const Finding& finding) {
  return std::ranges::any_of(patterns, [&](const Pattern& pattern) { return pattern.matches(finding); });
}

}  // namespace

bool Pattern::matches(const Finding& finding) const {
  if (kind && kind != finding.kind) return false;
  if (!kernel.empty() && !involves(kernel, finding)) return false;
  return (file.empty() && function.empty()) ||
         std::ranges::any_of(finding.places, [&](const Place& place) { return has_frame(*this, place); });
}

std::vector<Pattern> parse_selector(std::string_view text) try {
  constexpr std::string_view kKernel = "kernel:";
  if (text.starts_with(kKernel) && text != kKernel)
    return {{.kernel = std::string(text.substr(kKernel.size()))}};
  std::vector<Pattern> patterns;
  for (const std::string_view name : split(text, ',')) patterns.push_back({kind_named(name)});
  if (patterns.empty()) throw Error("no kind of finding is named.");
  return patterns;
} catch (const Error& error) {
  throw Error(std::string(error.what()) + " For a kernel, write kernel:NAME, in an option of its own.");
}

bool Selection::filters_out(const Finding& finding) const {
  std::vector<Pattern> kinds;
  std::vector<Pattern> kernels;
  for (const Pattern& pattern : only) (pattern.kind ? kinds : kernels).push_back(pattern);
  return (!kinds.empty() && !any_matches(kinds, finding)) ||
         (!kernels.empty() && !any_matches(kernels, finding)) || any_matches(skipped, finding);
}

bool Selection::suppresses(const Finding& finding) const { return any_matches(suppressed, finding); }

}  // namespace heddle::report
