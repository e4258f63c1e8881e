#include "report/check/json.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "report/check/frames.h"
#include "report/check/kinds.h"
#include "support/hash.h"

namespace heddle::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

// What is unknown is left out.
template <class Value>
void set_if_known(Json& object, const char* key, const Value& value) {
  if (value != Value()) object[key] = value;
}

Json json_of(const Frame& frame) {
  Json json = Json::object();
  set_if_known(json, "file", frame.file);
  set_if_known(json, "line", frame.line);
  set_if_known(json, "column", frame.column);
  set_if_known(json, "function", frame.function);
  set_if_known(json, "ptx_line", frame.ptx_line);
  set_if_known(json, "binary", frame.binary);
  set_if_known(json, "offset", frame.offset);
  return json;
}

Json json_of(const Place& place) {
  Json frames = Json::array();
  for (const Frame& frame : place.frames) frames.push_back(json_of(frame));
  return {{"role", place.role}, {"actor", place.actor}, {"at_fault", place.is_at_fault}, {"frames", frames}};
}

Json json_of(const Bug& bug, const Verdict& verdict) {
  const Finding& finding = bug.finding;
  Json json = {{"kind", name_of(finding.kind)}, {"summary", finding.summary}, {"count", finding.count}};
  set_if_known(json, "kernel", finding.kernel);
  set_if_known(json, "advice", finding.advice);
  for (const size_t process : bug.processes) json["programs"].push_back(verdict.programs.at(process));
  json["locations"] = json["places"] = Json::array();
  for (const Location& location : locations_of(finding))
    json["locations"].emplace_back(json_of(location.frame))["role"] = location.place->role;
  for (const Place& place : finding.places) json["places"].push_back(json_of(place));
  return json;
}

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const bool is_plain = llvm::isAlnum(c) || llvm::StringRef("/-._~").contains(c);
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

Json sarif_artifact(const std::string& file) {
  if (const auto path = path_from_here(file))
    return {{"uri", percent_encoded(*path)}, {"uriBaseId", "SRCROOT"}};
  return {{"uri", "file://" + percent_encoded(std::filesystem::absolute(file).lexically_normal().string())}};
}

Json sarif_text(const std::string& text) { return {{"text", text}}; }

Json sarif_location(const Frame& frame) {
  Json location = Json::object();
  if (!frame.file.empty()) {
    Json& physical = location["physicalLocation"];
    physical["artifactLocation"] = sarif_artifact(frame.file);
    if (frame.line != 0) physical["region"]["startLine"] = frame.line;
  } else if (!is_host_code(frame)) {
    location["properties"]["ptxLine"] = frame.ptx_line;
  }
  if (!frame.function.empty())
    location["logicalLocations"].push_back({{"fullyQualifiedName", frame.function}, {"kind", "function"}});
  return location;
}

// A service knows a result again by this, so it must outlast edits that only move the lines.
std::string fingerprint_of(const Finding& finding, SourceFiles& sources) {
  std::set<std::string_view> lines;
  for (const Location& location : locations_of(finding))
    lines.insert(sources.line(location.frame.file, location.frame.line));
  return content_hash(
      fmt::format("{}\n{}\n{}", name_of(finding.kind), finding.kernel, llvm::join(lines, "\n")));
}

void add_sarif_place(const Place& place, Json& result) {
  const Json message = sarif_text(place.actor.empty() ? place.role : place.role + ": " + place.actor);
  Json frames = Json::array();
  for (const Frame& frame : telling_frames(place)) frames.push_back({{"location", sarif_location(frame)}});
  if (frames.empty()) return;
  Json related = frames.front()["location"];
  related["id"] = result["relatedLocations"].size();
  related["message"] = message;
  result["relatedLocations"].push_back(related);
  Json stack = {{"message", message}, {"frames", frames}};
  Json& stacks = result["stacks"];
  if (std::find(stacks.begin(), stacks.end(), stack) == stacks.end()) stacks.push_back(std::move(stack));
}

Json sarif_result(const Finding& finding, SourceFiles& sources) {
  const std::string message = finding.summary + (finding.advice.empty() ? "." : ". " + finding.advice);
  Json result = {{"ruleId", name_of(finding.kind)},
                 {"ruleIndex", static_cast<int>(finding.kind)},
                 {"level", "error"},
                 {"message", sarif_text(message)},
                 {"occurrenceCount", finding.count},
                 {"partialFingerprints", {{"sourceLines/v1", fingerprint_of(finding, sources)}}}};
  if (const std::vector<Location> locations = locations_of(finding); !locations.empty())
    result["locations"].push_back(sarif_location(locations.front().frame));
  for (const Place& place : finding.places) add_sarif_place(place, result);
  if (!finding.kernel.empty()) result["properties"]["kernel"] = finding.kernel;
  return result;
}

}  // namespace

std::string to_json(const Verdict& verdict) {
  Json findings = Json::array();
  for (const Bug& bug : verdict.bugs) findings.push_back(json_of(bug, verdict));
  return text_of({{"format", kFormat},
                  {"exit_status", verdict.status},
                  {"processes", verdict.programs.size()},
                  {"suppressed", verdict.suppressed},
                  {"filtered", verdict.filtered},
                  {"findings", findings}});
}

std::string to_sarif(const Verdict& verdict, std::string_view heddle_version, SourceFiles& sources) {
  Json run = {{"tool", {{"driver", {{"name", "Heddle"}, {"semanticVersion", heddle_version}}}}}};
  for (const KindName& kind : kKinds) {
    run["tool"]["driver"]["rules"].push_back(
        {{"id", kind.name}, {"shortDescription", sarif_text(std::string(kind.meaning))}});
  }
  run["originalUriBaseIds"]["SRCROOT"]["uri"] =
      "file://" + percent_encoded((std::filesystem::current_path() / "").string());
  run["results"] = Json::array();
  for (const Bug& bug : verdict.bugs) run["results"].push_back(sarif_result(bug.finding, sources));
  return text_of(
      {{"$schema",
        "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
       {"version", "2.1.0"},
       {"runs", Json::array({run})}});
}

}  // namespace heddle::report
