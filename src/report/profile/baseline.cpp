#include "report/profile/baseline.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "report/profile/wording.h"
#include "support/diagnostics.h"

namespace heddle::report {
namespace {

// Sums of the same times in another order differ by far less.
constexpr double kRounding = 1e-9;

class Table {
 public:
  explicit Table(std::optional<double> limit) : limit_(limit) {}

  void add(std::string_view name, double before, double now) {
    const double change = (now - before) / std::max(before, 1.0);
    const bool is_over = limit_ && change > *limit_ + kRounding;
    failures += is_over ? 1 : 0;
    if (std::abs(change) <= kRounding) {
      ++unchanged;
    } else {
      add_row(fmt::format("{:+.1f}%", change * 100),
              fmt::format("{}: from {} to {}{}", shortened(name), format_time(before), format_time(now),
                          is_over ? "  <- over the limit" : ""));
    }
  }

  void add_row(std::string_view change, std::string_view what) {
    text += fmt::format("\n  {:>9}  {}", change, what);
  }

  std::string text;
  size_t failures = 0;
  size_t unchanged = 0;

 private:
  std::optional<double> limit_;
};

}  // namespace

void Baseline::select(const std::function<bool(const std::string&)>& is_selected) {
  std::erase_if(kernels, [&](const auto& kernel) { return !is_selected(kernel.first); });
  run_time.reset();
}

double parse_percentage(const std::string& text) {
  const char* const end = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
  double percent = 0;
  const auto [stop, error] = std::from_chars(text.data(), end, percent);
  if (error != std::errc() || stop != end || !std::isfinite(percent) || percent < 0)
    throw Error(fmt::format("`{}` is not a percentage such as 5%", text));
  return percent / 100;
}

Comparison compare(const Baseline& baseline, const RunProfile& run, const ProfileSummary& summary,
                   std::optional<double> limit) {
  std::map<std::string, double> kernels;
  for (const KernelGroup& group : summary.kernels) kernels[group.typical->name] += group.total;
  Table table(limit);
  bool has_common = baseline.kernels.empty() && kernels.empty() && baseline.run_time;
  for (const auto& [name, time] : kernels) {
    if (const auto before = baseline.kernels.find(name); before != baseline.kernels.end()) {
      table.add(name, before->second, time);
      has_common = true;
    } else {
      table.add_row("new", fmt::format("{}: {}", shortened(name), format_time(time)));
    }
  }
  for (const auto& [name, time] : baseline.kernels) {
    if (!kernels.contains(name))
      table.add_row("gone", fmt::format("{}: {}", shortened(name), format_time(time)));
  }
  if (baseline.run_time) table.add("the whole run", *baseline.run_time, summary.run_time);
  if (table.unchanged != 0) table.add_row("same", counted(table.unchanged, "total", "totals"));

  std::string text = "compared with " + baseline.file;
  if (baseline.device != run.device.name || (baseline.caches == "cold") != run.has_cold_caches)
    text += fmt::format(", which is for {} with {} caches", shortened(baseline.device),
                        shortened(baseline.caches));
  text += table.text;
  if (!limit) return {text};
  if (!has_common)
    return {text + "\n  Failed: no kernel is in both, so this is not the baseline of this program.", true};
  if (table.failures == 0)
    return {text + fmt::format("\n  Passed: nothing is more than {:g}% slower.", *limit * 100)};
  return {text + fmt::format("\n  Failed: {} more than {:g}% slower.",
                             counted(table.failures, "total is", "totals are"), *limit * 100),
          true};
}

}  // namespace heddle::report
