#include "report/profile/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/profile/advice.h"
#include "report/profile/diagnosis.h"
#include "report/profile/wording.h"

namespace heddle::report {
namespace {

constexpr size_t kMostInFull = 10;
constexpr size_t kMostRows = 30;

std::string describe(const std::vector<Advice>& all, SourceFiles& sources) {
  std::string text;
  for (size_t i = 0; i < all.size(); ++i) {
    const Advice& advice = all[i];
    text += fmt::format("\n  {}. {} (may save {})", i + 1, advice.title, format_share(advice.saving));
    if (!advice.file.empty() && advice.line != 0) {
      text += fmt::format("\n     {}:{}  {}", display_path(advice.file), advice.line,
                          shortened(sources.line(advice.file, advice.line)));
    } else if (advice.line != 0) {
      text += fmt::format(
          "\n     line {} of the PTX (-lineinfo, or Numba's lineinfo=True, gives the source's)", advice.line);
    }
    text += wrapped(advice.text, 5);
  }
  return text;
}

std::string describe(const KernelGroup& group, SourceFiles& sources) {
  const Measurement& kernel = *group.typical;
  std::string text = fmt::format("\n\n{}: {}", shortened(kernel.name), format_time(group.total));
  if (group.launches > 1) text += " in " + describe_launches(group);
  const auto add_row = [&](std::string_view name, std::string_view value) {
    text += fmt::format("\n  {:<15} {}", name, value);
  };
  const bool is_varied = group.shapes > 1 || format_time(group.shortest) != format_time(group.longest);
  add_row(is_varied ? "typical launch" : "launch",
          describe_shape(kernel.shape) + (is_varied ? ", " + format_time(kernel.profile.nanoseconds) : ""));
  add_row("limited by", describe_limiter(kernel));
  for (const Indicator& each : indicators(kernel))
    add_row(each.name, each.value == "-" ? each.detail : each.value + " " + each.detail);
  for (const std::string& sentence : caveats(group)) text += wrapped(sentence, 2);
  const std::vector<Advice> advice = advise(kernel);
  return text + (advice.empty() ? wrapped(kNoAdvice, 2) : describe(advice, sources));
}

std::string describe_briefly(const std::vector<KernelGroup>& groups) {
  if (groups.size() <= kMostInFull) return "";
  std::string text = "\n\nShorter kernels (--kernel NAME shows one in full):";
  for (size_t i = kMostInFull; i < std::min(groups.size(), kMostInFull + kMostRows); ++i) {
    const KernelGroup& group = groups[i];
    text += fmt::format("\n  {:>9}  {}: {}, limited by {}{}", format_time(group.total),
                        shortened(group.typical->name), counted(group.launches, "launch", "launches"),
                        limiter_name(group.typical->profile), caveats(group).empty() ? "" : " (sampled)");
  }
  if (groups.size() > kMostInFull + kMostRows)
    text += fmt::format("\n  and {} more", format_count(groups.size() - kMostInFull - kMostRows));
  return text;
}

}  // namespace

std::string profile_as_text(const RunProfile& run, const ProfileSummary& summary, SourceFiles& sources) {
  std::string text =
      fmt::format("profile on {}, with {} caches", run.device.name, run.has_cold_caches ? "cold" : "warm");
  for (const std::string& sentence : caveats(run.device)) text += wrapped(sentence, 2);
  for (size_t i = 0; i < std::min(summary.kernels.size(), kMostInFull); ++i)
    text += describe(summary.kernels[i], sources);
  text += describe_briefly(summary.kernels);

  text += fmt::format("\n\nThe whole run: {}, without the host's own code\n  {:>9}  kernels: {}",
                      format_time(summary.run_time), format_time(summary.kernel_time),
                      counted(summary.launches, "launch", "launches"));
  for (const WorkTotal& work : summary.work)
    text += fmt::format("\n  {:>9}  {}: {}", format_time(work.total), work.name, describe_work(work));
  return text + describe(advise(summary), sources);
}

}  // namespace heddle::report
