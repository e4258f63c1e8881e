#include "report/check/text.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "report/check/frames.h"
#include "report/check/kinds.h"
#include "report/words.h"

namespace heddle::report {
namespace {

constexpr size_t kMostPlaces = 10;
constexpr size_t kMostFrames = 4;  // of each

using Row = std::array<std::string, 4>;  // role, location, actor and source

std::string times(uint64_t count) { return count == 1 ? "once" : counted(count, "time", "times"); }

std::string location_of(const Frame& frame) {
  if (!frame.file.empty()) return fmt::format("{}:{}", display_path(frame.file), frame.line);
  if (!is_host_code(frame)) return fmt::format("PTX line {}", frame.ptx_line);
  return fmt::format("{}+{:#x}", std::filesystem::path(frame.binary).filename().string(), frame.offset);
}

std::string in_function(const Frame& frame) {
  return frame.function.empty() ? "" : "in " + brief_name(frame.function);
}

void add_rows(const Place& place, SourceFiles& sources, std::vector<Row>& rows) {
  const std::vector<Frame> frames = telling_frames(place);
  if (frames.empty()) return rows.push_back({place.role, "", place.actor, ""});
  for (size_t i = 0; i < std::min(frames.size(), kMostFrames); ++i) {
    const Frame& frame = frames[i];
    const std::string source =
        frame.file.empty() && i == 0 ? in_function(frame) : shortened(sources.line(frame.file, frame.line));
    rows.push_back({i == 0 ? place.role : "  from", location_of(frame),
                    i == 0 ? place.actor : in_function(frame), source});
  }
  // One frame in a header is only the wrapper of an instruction, as atomicAdd is.
  if (std::ranges::find(place.frames, frames.front()) - place.frames.begin() > 1)
    rows.push_back({"  via", location_of(place.frames.front())});
}

std::string table_of(const std::vector<Row>& rows) {
  std::array<size_t, 3> widths{};
  for (const Row& row : rows) {
    if (row[2].empty() && row[3].empty()) continue;
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string table;
  for (const Row& row : rows) {
    const std::string line = fmt::format("\n  {:{}}  {:{}}  {:{}}   {}", row[0], widths[0], row[1], widths[1],
                                         row[2], widths[2], row[3]);
    table += llvm::StringRef(line).rtrim(' ');
  }
  return table;
}

std::string describe_count(const Bug& bug, const std::vector<std::string>& programs, bool is_final) {
  const Finding& finding = bug.finding;
  std::string text = is_final ? "Seen " + times(finding.count) : "Seen";
  if (!finding.kernel.empty()) text += " in " + brief_name(finding.kernel);
  if (programs.size() > 1) {
    text += ", by " + programs.at(*bug.processes.begin());
    if (bug.processes.size() > 1)
      text += " and " + counted(bug.processes.size() - 1, "other process", "other processes");
  }
  return text == "Seen" || text == "Seen once" ? "" : text + ".";
}

std::string missing_flags(const Finding& finding) {
  std::set<std::string> flags;
  for (const Place& place : finding.places) {
    const std::vector<Frame> frames = telling_frames(place);
    if (!frames.empty() && frames.front().file.empty())
      flags.insert(is_host_code(frames.front()) ? "-g" : "-lineinfo");
  }
  if (flags.empty()) return "";
  return fmt::format("\n  Build with {} to see source lines.{}", llvm::join(flags, " and "),
                     flags.contains("-lineinfo") ? " In Numba, that is @cuda.jit(lineinfo=True)." : "");
}

std::string describe_bugs(const Verdict& verdict) {
  if (verdict.programs.empty()) return "nothing was checked, as no process used CUDA";
  std::map<FindingKind, size_t> counts;
  for (const Bug& bug : verdict.bugs) ++counts[bug.finding.kind];
  std::vector<std::string> kinds;
  kinds.reserve(counts.size());
  for (const auto& [kind, count] : counts) kinds.push_back(fmt::format("{} {}", count, name_of(kind)));
  std::string text = counts.empty() ? "no findings" : counted(verdict.bugs.size(), "finding", "findings");
  if (verdict.programs.size() > 1) text += " in " + counted(verdict.programs.size(), "process", "processes");
  return counts.empty() ? text : fmt::format("{} ({})", text, llvm::join(kinds, ", "));
}

}  // namespace

std::string describe(const Bug& bug, const std::vector<std::string>& programs, bool is_count_final,
                     SourceFiles& sources) {
  const Finding& finding = bug.finding;
  std::vector<Row> rows;
  const size_t shown = std::min(finding.places.size(), kMostPlaces);
  for (size_t i = 0; i < shown; ++i) add_rows(finding.places[i], sources, rows);
  if (shown < finding.places.size())
    rows.push_back({fmt::format("and {} more", finding.places.size() - shown)});
  std::string text = fmt::format("{}: {}{}", name_of(finding.kind), finding.summary, table_of(rows));
  text += wrapped(finding.advice + " " + describe_count(bug, programs, is_count_final), 2);
  return text + missing_flags(finding);
}

std::string recall(const Bug& bug) {
  const std::vector<Location> locations = locations_of(bug.finding);
  return fmt::format("the {} finding above{} was seen {}", name_of(bug.finding.kind),
                     locations.empty() ? "" : ", at " + location_of(locations.front().frame) + ",",
                     times(bug.finding.count));
}

std::string summarize(const Verdict& verdict) {
  std::string text = describe_bugs(verdict);
  if (verdict.suppressed > 0) text += fmt::format("; {} suppressed", verdict.suppressed);
  if (verdict.filtered > 0) text += fmt::format("; {} left out by --only or --skip", verdict.filtered);
  if (verdict.signal != 0) {
    text +=
        fmt::format("; the program was ended by signal {} ({})", verdict.signal, strsignal(verdict.signal));
  } else if (verdict.status != 0) {
    text += fmt::format("; the program exited with {}", verdict.status);
  }
  return text;
}

}  // namespace heddle::report
