#include "check/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>
#include <tuple>
#include <utility>

namespace heddle::check {
namespace {

using Key = std::tuple<report::FindingKind, std::string, std::set<std::string>>;

bool is_in_toolkit(const report::Frame& frame) {
  return std::ranges::any_of(std::array{"/include/cccl/", "/include/crt/", "/bin/../include/",
                                        "/bin/../targets/", "/cuda/include/", "/x86_64-linux/include/"},
                             [&](const char* part) { return frame.file.find(part) != std::string::npos; });
}

// The user's own lines, so that a library's unrolled copies of one access are one. Failing those, any
// lines; failing those, the PTX's lines or the host's return addresses.
std::string lines_of(const report::Place& place) {
  std::string own;
  std::string any;
  std::string raw;
  for (const report::Frame& frame : place.frames) {
    if (frame.file.empty()) {
      raw += fmt::format("{}:{}:{}:{};", frame.function, frame.ptx_line, frame.binary, frame.offset);
    } else {
      (is_in_toolkit(frame) ? any : own) += fmt::format("{}:{};", frame.file, frame.line);
    }
  }
  if (!own.empty()) return own;
  return any.empty() ? raw : any;
}

Key key_of(const report::Finding& finding) {
  std::set<std::string> lines;
  for (const report::Place& place : finding.places) {
    if (place.is_at_fault) lines.insert(lines_of(place));
  }
  lines.erase("");
  if (lines.empty()) lines.insert(finding.summary);
  return {finding.kind, finding.kernel, std::move(lines)};
}

}  // namespace

struct Findings::State {
  struct Entry {
    uint64_t id = 0;
    report::Finding finding;  // with the count that the sink was last told
    Tally tally = 0;
  };

  Sink sink;
  std::mutex mutex;
  std::map<Key, Entry> entries;
};

Findings::Findings(Sink sink) : state_(std::make_unique<State>()) { state_->sink = std::move(sink); }

Findings::~Findings() = default;

Tally& Findings::add(report::Finding finding) {
  Key key = key_of(finding);
  const std::lock_guard lock(state_->mutex);
  const auto [found, is_new] = state_->entries.try_emplace(std::move(key));
  State::Entry& entry = found->second;
  entry.tally += finding.count;
  if (is_new) {
    entry.id = state_->entries.size();
    entry.finding = std::move(finding);
    state_->sink(entry.id, entry.finding);
  }
  return entry.tally;
}

bool Findings::empty() const {
  const std::lock_guard lock(state_->mutex);
  return state_->entries.empty();
}

void Findings::flush() {
  const std::lock_guard lock(state_->mutex);
  for (auto& [key, entry] : state_->entries) {
    const uint64_t count = entry.tally;
    if (std::exchange(entry.finding.count, count) != count) state_->sink(entry.id, entry.finding);
  }
}

}  // namespace heddle::check
