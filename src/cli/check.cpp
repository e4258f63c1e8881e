#include "cli/check.h"

#include <chrono>
#include <csignal>

#include "cli/report_file.h"
#include "report/check/frames.h"
#include "report/check/json.h"
#include "report/check/selection.h"
#include "report/check/text.h"

namespace heddle::cli {
namespace {

using Clock = std::chrono::steady_clock;

// Findings wait this long for the program to end, so that most come with their counts, after its output.
constexpr std::chrono::seconds kPatience(3);

template <class Reader>
std::vector<report::Pattern> read_each(const Words& values, Reader read) {
  std::vector<report::Pattern> patterns;
  for (const std::string& value : values) std::ranges::move(read(value), std::back_inserter(patterns));
  return patterns;
}

std::optional<ReportFile> report_file(const std::optional<std::string>& path) {
  return path ? std::optional(ReportFile(*path)) : std::nullopt;
}

// Follows the records of a run, and prints each bug once.
class Reporter {
 public:
  Reporter(const std::filesystem::path& folder, report::Selection selection)
      : reader_(folder), selection_(std::move(selection)) {}

  void print_overdue() {
    if (collect() && !deadline_) deadline_ = Clock::now() + kPatience;
    if (!deadline_ || Clock::now() < *deadline_) return;
    deadline_.reset();
    for (const report::Bug& bug : verdict().bugs) {
      if (printed_places_.try_emplace(bug.id, bug.finding.places.size()).second) print(bug, false);
    }
  }

  report::Verdict print_the_rest(Ending ending) {
    collect();
    report::Verdict all = verdict();
    all.status = ending.status;
    all.signal = ending.signal;
    for (const report::Bug& bug : all.bugs) {
      const auto printed = printed_places_.find(bug.id);
      if (printed == printed_places_.end() || printed->second != bug.finding.places.size()) {
        print(bug, true);
      } else if (bug.finding.count > 1) {
        print_diagnostic(report::recall(bug));
      }
    }
    print_diagnostic(report::summarize(all));
    return all;
  }

  report::SourceFiles& sources() { return sources_; }

 private:
  // Returns whether there were new findings. Their lines are looked up at once, as a test may delete its
  // program.
  bool collect() {
    const std::vector<report::LoggedFinding>& logged = reader_.read();
    const size_t known = findings_.size();
    for (size_t i = 0; i < known; ++i) findings_[i].finding.count = logged[i].finding.count;
    for (size_t i = known; i < logged.size(); ++i)
      report::resolve_host_frames(findings_.emplace_back(logged[i]).finding, symbolizer_);
    return logged.size() > known;
  }

  [[nodiscard]] report::Verdict verdict() const {
    std::vector<report::LoggedFinding> shown;
    std::vector<report::LoggedFinding> filtered;
    std::vector<report::LoggedFinding> suppressed;
    for (const report::LoggedFinding& each : findings_) {
      if (selection_.filters_out(each.finding)) {
        filtered.push_back(each);
      } else {
        (selection_.suppresses(each.finding) ? suppressed : shown).push_back(each);
      }
    }
    return {report::fold(shown), reader_.programs(), report::fold(filtered).size(),
            report::fold(suppressed).size()};
  }

  void print(const report::Bug& bug, bool is_count_final) {
    print_diagnostic(report::describe(bug, reader_.programs(), is_count_final, sources_));
  }

  report::FindingReader reader_;
  report::Selection selection_;
  Symbolizer symbolizer_;
  report::SourceFiles sources_;
  std::vector<report::LoggedFinding> findings_;
  std::map<size_t, size_t> printed_places_;  // by the bug's id
  std::optional<Clock::time_point> deadline_;
};

}  // namespace

Ending check(const device::MachineSettings& settings, Target target, const CheckOptions& options) {
  const TemporaryFolder records;
  Reporter reporter(records.path(), {read_each(options.only, report::parse_selector),
                                     read_each(options.skip, report::parse_selector),
                                     read_each(options.suppressions, report::read_suppressions)});
  const std::optional<ReportFile> json = report_file(options.json);
  const std::optional<ReportFile> sarif = report_file(options.sarif);

  // A function that ends in a call would otherwise be gone from the stack by then.
  if (!target.inputs.empty())
    target.nvcc_flags.insert(target.nvcc_flags.begin(), {"-g", "-Xcompiler=-fno-optimize-sibling-calls"});
  const Command command = prepare(target, enter_machine(settings));
  preload("libheddle_check_hooks.so");
  set_variable(report::kCheckVariable, std::filesystem::absolute(records.path()));
  const Ending ending = supervise(command, [&] { reporter.print_overdue(); });

  std::signal(SIGPIPE, SIG_IGN);  // the files are still wanted when `head` has had enough of the text
  const report::Verdict verdict = reporter.print_the_rest(ending);
  if (json) json->write(report::to_json(verdict));
  if (sarif) sarif->write(report::to_sarif(verdict, HEDDLE_VERSION, reporter.sources()));
  return verdict.bugs.empty() || ending.signal == SIGINT ? ending : Ending{kFoundBugs};
}

}  // namespace heddle::cli
