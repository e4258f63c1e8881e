#include "report/check/bugs.h"

#include <fmt/core.h>
#include <llvm/ADT/IntEqClasses.h>

#include "report/check/frames.h"

namespace heddle::report {
namespace {

std::string key_of(const Place& place) {
  std::string key;
  for (const Frame& frame : telling_frames(place)) {
    key += frame.file.empty() ? fmt::format("{}+{}+{}\n", frame.binary, frame.offset, frame.ptx_line)
                              : fmt::format("{}:{}\n", frame.file, frame.line);
  }
  return key.empty() ? place.actor : key;
}

std::set<std::string> faults_of(const Finding& finding) {
  std::set<std::string> faults;
  for (const Place& place : finding.places) {
    if (place.is_at_fault) faults.insert(key_of(place));
  }
  return faults;
}

// Findings that have any of these in common are one bug. Races are so if they tell the same story and share
// an access: one missing barrier makes every line before it race with every line after.
std::vector<std::string> signatures_of(const Finding& finding) {
  const std::string subject = fmt::format("{} {}\n", static_cast<int>(finding.kind), finding.kernel);
  const std::set<std::string> faults = faults_of(finding);
  std::vector<std::string> signatures = {faults.empty() ? subject + finding.summary : subject};
  for (const std::string& fault : faults) {
    signatures.front() += fault + '\n';
    if (finding.kind == FindingKind::Race) signatures.push_back(subject + finding.summary + '\n' + fault);
  }
  return signatures;
}

void absorb(Finding& whole, const Finding& part) {
  whole.count += part.count;
  std::set<std::string> faults = faults_of(whole);
  for (Place place : part.places) {
    if (!place.is_at_fault || !faults.insert(key_of(place)).second) continue;
    place.role = "also " + place.role;
    whole.places.push_back(std::move(place));
  }
}

}  // namespace

std::vector<Bug> fold(const std::vector<LoggedFinding>& findings) {
  llvm::IntEqClasses classes(findings.size());
  std::map<std::string, size_t> first_with;
  for (size_t i = 0; i < findings.size(); ++i) {
    for (const std::string& signature : signatures_of(findings[i].finding))
      classes.join(first_with.try_emplace(signature, i).first->second, i);
  }
  classes.compress();  // which numbers them in the order of their first members
  std::vector<Bug> bugs;
  for (size_t i = 0; i < findings.size(); ++i) {
    if (classes[i] == bugs.size()) {
      bugs.push_back({.finding = findings[i].finding, .id = i});
    } else {
      absorb(bugs[classes[i]].finding, findings[i].finding);
    }
    bugs[classes[i]].processes.insert(findings[i].process);
  }
  return bugs;
}

}  // namespace heddle::report
