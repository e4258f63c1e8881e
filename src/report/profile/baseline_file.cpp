// Reads a baseline.
#include <fmt/core.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "report/profile/baseline.h"
#include "report/profile/json.h"
#include "support/diagnostics.h"

namespace heddle::report {
namespace {

using nlohmann::json;

constexpr const char* kDuration = "gpu__time_duration.sum";

// Of a launch's many members, only its name and its duration are kept.
bool is_needed(int depth, json::parse_event_t event, const json& parsed) {
  if (event != json::parse_event_t::key || depth < 3) return true;
  return parsed == "name" || parsed == "metrics" || parsed == kDuration;
}

json parse(const std::string& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream || std::filesystem::is_directory(file))
    throw Error(fmt::format("cannot read the baseline {}: {}", file, std::strerror(stream ? EISDIR : errno)));
  // With a callback, the parser searches an array at the end of each element, so launches leave it at once.
  json launches = json::array();
  std::string member;
  json root = json::parse(stream, [&](int depth, json::parse_event_t event, json& parsed) {
    if (depth == 1 && event == json::parse_event_t::key) member = parsed;
    if (depth != 2 || event != json::parse_event_t::object_end || member != "kernels")
      return is_needed(depth, event, parsed);
    launches.push_back(parsed);
    return false;
  });
  if (root.contains("kernels") && root["kernels"].is_array())
    root["kernels"].insert(root["kernels"].end(), launches.begin(), launches.end());
  return root;
}

double time_in(const json& value, const std::string& file) {
  if (!value.is_number() || value < 0)
    throw Error(fmt::format("the baseline {} is damaged: it has {} for a time", file, value.dump()));
  return value;
}

}  // namespace

Baseline read_baseline(const std::string& file) try {
  const json root = parse(file);
  if (!root.contains("report") || root["report"] != kProfileReport)
    throw Error(fmt::format("the baseline {} is not a profile that `heddle profile --json` wrote", file));
  if (root.at("format") != kProfileFormat) {
    throw Error(
        fmt::format("the baseline {} is in version {} of the format, and this Heddle reads version {}", file,
                    root["format"].dump(), kProfileFormat));
  }
  Baseline baseline{
      file, root.at("device").at("name"), root.at("caches"), {}, time_in(root.at("total_ns"), file)};
  for (const json& launch : root.at("kernels").get_ref<const json::array_t&>())
    baseline.kernels[launch.at("name")] += time_in(launch.at("metrics").at(kDuration), file);
  return baseline;
} catch (const json::exception& error) {
  const std::string_view reason = error.what();  // after the library's own tag
  throw Error(fmt::format("the baseline {} is damaged, or is not JSON in UTF-8: {}", file,
                          reason.substr(reason.find(' ') + 1)));
}

}  // namespace heddle::report
