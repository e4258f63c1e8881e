#include "report/check/frames.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <array>
#include <set>

#include "report/sources.h"

namespace heddle::report {
namespace {

constexpr size_t kMostLines = 6;

bool is_users(const Frame& frame) { return is_users_file(frame.file); }

bool is_python(const Frame& frame) { return frame.binary == kPythonBinary; }

// Of the native code that Python calls, only the user's own has lines and lies in no installed package.
bool is_binding(const Frame& frame) {
  return !is_python(frame) && (frame.file.empty() || !is_users_file(frame.binary));
}

bool is_launch_stub(const Frame& frame) { return llvm::StringRef(frame.function).contains("__device_stub_"); }

// nvcc gives each kernel a host function of the same name and line, which only calls its stub.
bool is_twin_of(const Frame& frame, const Frame& stub) {
  const std::string name = bare_name(frame.function);
  const std::string stub_name = bare_name(stub.function);
  return stub_name.ends_with("__device_stub_" + name) ||
         llvm::StringRef(stub_name).contains(std::to_string(name.size()) + name);
}

// For code with no line to judge by.
bool is_named_as_a_librarys(const Frame& frame) {
  const std::string name = name_without_signature(frame.function);
  if (name.size() > 4 && name.starts_with("cuda") && std::isupper(name[4]) != 0) return true;
  return std::ranges::any_of(std::array{"_", "std::", "cuda::", "cub::", "thrust::", "start_thread", "clone"},
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

bool is_in_system_library(const Frame& frame) {
  const llvm::StringRef binary = frame.binary;
  return binary.contains("/libc.so") || binary.contains("/libstdc++.so") || binary.contains("/ld-linux");
}

std::vector<Frame> frames_where(const std::vector<Frame>& frames, bool (*is_wanted)(const Frame&)) {
  std::vector<Frame> wanted;
  std::ranges::copy_if(frames, std::back_inserter(wanted), is_wanted);
  return wanted;
}

// Each place gets its innermost line before any gets a caller's.
std::vector<Location> first_lines_of(const std::vector<const Place*>& places) {
  std::vector<std::vector<Frame>> chains;
  chains.reserve(places.size());
  for (const Place* place : places) chains.push_back(telling_frames(*place));
  std::vector<size_t> taken(places.size());
  std::set<std::pair<std::string, uint32_t>> lines;
  for (size_t depth = 0; depth < kMostLines; ++depth) {
    for (size_t i = 0; i < chains.size(); ++i) {
      if (taken[i] != depth || depth >= chains[i].size()) continue;
      const std::pair line(chains[i][depth].file, chains[i][depth].line);
      if (lines.size() < kMostLines) lines.insert(line);
      if (lines.contains(line)) ++taken[i];
    }
  }
  std::vector<Location> locations;
  for (size_t i = 0; i < chains.size(); ++i) {
    for (size_t depth = 0; depth < taken[i]; ++depth) locations.push_back({chains[i][depth], places[i]});
  }
  return locations;
}

}  // namespace

void resolve_host_frames(Finding& finding, Symbolizer& symbolizer) {
  for (Place& place : finding.places) {
    std::vector<Frame> host_frames;
    for (const Frame& frame : frames_where(place.frames, is_host_code)) {
      if (is_python(frame)) {
        host_frames.push_back(frame);
        continue;
      }
      // A return address is that of the instruction after the call.
      for (const SourceLine& at : symbolizer.lines_at(frame.binary, frame.offset - 1))
        host_frames.push_back({at.file, at.line, at.column, at.function, 0, frame.binary, frame.offset});
    }
    drop_scaffolding(host_frames);
    std::erase_if(place.frames, is_host_code);
    std::ranges::move(host_frames, std::back_inserter(place.frames));
  }
}

void drop_scaffolding(std::vector<Frame>& host_frames) {
  const auto main = std::ranges::find_if(
      host_frames, [](const Frame& frame) { return frame.function == "main" && !is_python(frame); });
  if (main != host_frames.end()) host_frames.erase(main + 1, host_frames.end());
  if (auto stub = std::ranges::find_if(host_frames, is_launch_stub); stub != host_frames.end()) {
    auto caller = std::find_if_not(stub, host_frames.end(), is_launch_stub);
    if (caller != host_frames.end() && is_twin_of(*caller, caller[-1])) ++caller;
    host_frames.erase(host_frames.begin(), caller);
  }
  if (std::ranges::any_of(host_frames, is_python)) std::erase_if(host_frames, is_binding);
  std::erase_if(host_frames, [](const Frame& frame) {
    return is_in_system_library(frame) ||
           (frame.file.empty() ? is_named_as_a_librarys(frame) : !is_users(frame));
  });
}

std::vector<Frame> telling_frames(const Place& place) {
  std::vector<Frame> frames = frames_where(place.frames, is_users);
  if (frames.empty())
    frames = frames_where(place.frames, [](const Frame& frame) { return frame.file.empty(); });
  if (frames.empty() && !place.frames.empty()) frames = {place.frames.front()};
  const auto is_same_line = [](const Frame& a, const Frame& b) {
    return a.line != 0 && a.line == b.line && a.file == b.file;
  };
  frames.erase(std::ranges::unique(frames, is_same_line).begin(), frames.end());
  return frames;
}

std::vector<Location> locations_of(const Finding& finding) {
  const auto has_users_line = [](const Place* place) { return std::ranges::any_of(place->frames, is_users); };
  std::vector<const Place*> at_fault;
  std::vector<const Place*> leading_there;
  for (const Place& place : finding.places) {
    if (place.is_at_fault) at_fault.push_back(&place);
    if (!place.is_at_fault && has_users_line(&place)) leading_there.push_back(&place);
  }
  if (std::ranges::none_of(at_fault, has_users_line))
    at_fault.insert(at_fault.begin(), leading_there.begin(), leading_there.end());
  return first_lines_of(at_fault);
}

}  // namespace heddle::report
