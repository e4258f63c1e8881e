#include "cli/profile.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>

#include "cli/installation.h"
#include "cli/progress_line.h"
#include "cli/report_file.h"
#include "report/profile/baseline.h"
#include "report/profile/csv.h"
#include "report/profile/html.h"
#include "report/profile/json.h"
#include "report/profile/profile_log.h"
#include "report/profile/selection.h"
#include "report/profile/text.h"
#include "report/profile/trace.h"
#include "report/profile/wording.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  return fs::equivalent(one, other, ignored) || fs::weakly_canonical(fs::absolute(one), ignored) ==
                                                    fs::weakly_canonical(fs::absolute(other), ignored);
}

void require_distinct_files(const ProfileOptions& options) {
  std::vector<std::pair<const char*, std::string>> earlier;
  for (const auto& [option, file] : {std::pair("--baseline", options.baseline),
                                     std::pair("--json", options.json), std::pair("--html", options.html),
                                     std::pair("--csv", options.csv), std::pair("--trace", options.trace)}) {
    if (!file) continue;
    for (const auto& [earlier_option, earlier_file] : earlier) {
      if (is_same_file(*file, earlier_file) && !fs::is_character_file(*file))
        throw Error(
            fmt::format("{} would overwrite {}, which is the file of {}", option, *file, earlier_option));
    }
    earlier.emplace_back(option, *file);
  }
}

// All that the options ask for. Making it checks them.
class Reports {
 public:
  explicit Reports(const ProfileOptions& options)
      : html_(options.html), json_(options.json), csv_(options.csv), trace_(options.trace) {
    require_distinct_files(options);
    if (options.kernel) is_selected_ = report::kernel_selector(*options.kernel);
    if (options.fail_above) limit_ = report::parse_percentage(*options.fail_above);
    if (options.baseline) baseline_ = report::read_baseline(*options.baseline);
    if (baseline_ && is_selected_) baseline_->select(is_selected_);
  }

  // Returns false if the run was slower than the baseline allows.
  bool write(report::RunProfile& run) const {
    for (report::Measurement& kernel : run.measurements)
      kernel.is_selected = !is_selected_ || is_selected_(kernel.name);
    const report::ProfileSummary summary = report::summarize(run);
    report::SourceFiles sources;
    print_diagnostic(run.spans.empty() ? "there is nothing to profile: no work reached a GPU"
                                       : report::profile_as_text(run, summary, sources));
    if (summary.launches == 0 && !run.measurements.empty()) {
      print_diagnostic(fmt::format("--kernel matches none of the kernels, such as {}",
                                   report::shortened(run.measurements.front().name)));
    }
    const auto comparison =
        baseline_ ? report::compare(*baseline_, run, summary, limit_) : report::Comparison();
    if (baseline_) print_diagnostic(comparison.text);
    if (json_) json_->write(report::profile_as_json(run, summary));
    if (html_) html_->write(report::profile_as_html(run, summary, sources));
    if (csv_) csv_->write(report::profile_as_csv(run));
    if (trace_) trace_->write(report::profile_as_trace(run));
    return !comparison.has_failed;
  }

 private:
  std::optional<ReportFile> html_, json_, csv_, trace_;
  std::function<bool(const std::string&)> is_selected_;
  std::optional<report::Baseline> baseline_;
  std::optional<double> limit_;
};

std::string describe_progress(const report::ProfileReader& reader) {
  const std::string done = "profiled " + report::counted(reader.launches(), "launch", "launches");
  const auto& kernel = reader.progress();
  if (!kernel) return reader.launches() != 0 ? done : "";
  return fmt::format("{}; {} of {} blocks of {}", done, report::format_count(kernel->finished_blocks),
                     report::format_count(kernel->blocks), report::shortened(kernel->name));
}

Ending run_and_record(const Command& command, report::RunProfile& run) {
  const TemporaryFolder records;
  set_variable(report::kProfileVariable, fs::absolute(records.path()));
  set_variable("NVTX_INJECTION64_PATH", library_folder() / "libheddle.so");
  report::ProfileReader reader(records.path(), run);
  ProgressLine progress;
  const Ending ending = supervise(command, [&] {
    reader.read_new();
    progress.update(describe_progress(reader));
  });
  reader.read_new();
  return ending;
}

}  // namespace

Ending profile(const device::MachineSettings& settings, const Target& target, const ProfileOptions& options) {
  const Reports reports(options);
  const device::Machine machine = enter_machine(settings);
  const Command command = prepare(target, machine);
  report::RunProfile run{.device = {machine.spec.name, machine.spec.calibrated, machine.spec.changes},
                         .has_cold_caches = options.caches == "cold"};
  set_variable(report::kWarmCachesVariable, run.has_cold_caches ? "" : "1");
  set_variable(report::kEveryLaunchVariable, options.every_launch ? "1" : "");
  const Ending ending = run_and_record(command, run);

  std::signal(SIGPIPE, SIG_IGN);  // the files are still wanted when `head` has had enough of the text
  const bool is_fast_enough = reports.write(run);
  return is_fast_enough || ending.status != 0 ? ending : Ending{kSlowerThanBaseline};
}

}  // namespace heddle::cli
