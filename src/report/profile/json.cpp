#include "report/profile/json.h"

#include <fmt/core.h>

#include "report/profile/advice.h"
#include "report/profile/diagnosis.h"
#include "report/profile/encoding.h"
#include "report/profile/joined.h"
#include "report/profile/wording.h"

namespace heddle::report {
namespace {

std::string identity(const Measurement& kernel) {
  const auto& [grid, block, shared] = kernel.shape;
  return fmt::format(
      R"("name":{},"signature":{},"grid":[{},{},{}],"block":[{},{},{}],"dynamic_shared_bytes":{})",
      encode(kernel.name), encode(kernel.signature), grid[0], grid[1], grid[2], block[0], block[1], block[2],
      shared);
}

std::string figures(const RunProfile& run, const Measurement& kernel) {
  const auto metric = [&](const MetricValue& each) {
    return fmt::format(R"("{}":{})", run.metric_names[each.column], each.value);
  };
  return fmt::format(R"("limiter":{},"metrics":{{{}}})", encode(limiter_name(kernel.profile)),
                     joined(kernel.values, metric));
}

void append_launches(std::string& text, const RunProfile& run) {
  const Measurement* known = nullptr;
  std::string before;
  std::string after;
  append_joined(text, run.spans, ",\n", [&](const Span& span) -> std::string {
    if (!run.is_selected_launch(span)) return "";
    if (const Measurement* kernel = &run.measurements[span.measurement]; kernel != known) {
      known = kernel;
      before = identity(*kernel);
      after = figures(run, *kernel);
    }
    return fmt::format(
        R"({{{},"process":{},"gpu":{},"stream":{},"start_ns":{},"end_ns":{},"sampled":{},{}}})", before,
        span.process, span.gpu, span.lane, span.start, span.end, run.is_sampled(span), after);
  });
}

std::string advice_json(const Advice& advice) {
  return fmt::format(R"({{"kind":"{}","title":{},"text":{},"saving":{:.2f},"file":{},"line":{}}})",
                     advice.kind, encode(advice.title), encode(advice.text), advice.saving,
                     encode(advice.file), advice.line);
}

std::string line_json(const LineProfile& line) {
  return fmt::format(
      R"({{"file":{},"line":{},"instructions":{:.0f},"warp_cycles":{:.0f},"global_sectors":{:.0f},)"
      R"("ideal_global_sectors":{:.0f},"shared_wavefronts":{:.0f},"ideal_shared_wavefronts":{:.0f}}})",
      encode(line.file), line.line, line.instructions, total_cycles(line.stalls), line.global.actual,
      line.global.ideal, line.shared.actual, line.shared.ideal);
}

std::string group_json(const KernelGroup& group) {
  const Measurement& kernel = *group.typical;
  return fmt::format(R"({{{},"launches":{},"repeats":{},"total_ns":{},"advice":[{}],"lines":[{}]}})",
                     identity(kernel), group.launches, group.repeats, group.total,
                     joined(advise(kernel), advice_json), joined(kernel.profile.lines, line_json));
}

std::string work_json(const WorkTotal& work) {
  return fmt::format(
      R"({{"kind":"{}","name":{},"count":{},"bytes":{},"operations":{},"total_ns":{},"estimate":{}}})",
      term(work.kind).key, encode(work.name), work.count, work.bytes, work.operations, work.total,
      work.kind == SpanKind::Library);
}

}  // namespace

std::string profile_as_json(const RunProfile& run, const ProfileSummary& summary) {
  const auto quote = [](const std::string& text) { return encode(text); };
  std::string text =
      fmt::format(R"({{"format":{},"report":"{}",
"device":{{"name":{},"calibrated":{},"changes":[{}]}},
"caches":"{}",
"processes":[{}],
"total_ns":{},
"advice":[{}],
"summary":[
)",
                  kProfileFormat, kProfileReport, encode(run.device.name), run.device.is_calibrated,
                  joined(run.device.changes, quote), run.has_cold_caches ? "cold" : "warm",
                  joined(run.programs, quote), summary.run_time, joined(advise(summary), advice_json));
  append_joined(text, summary.kernels, ",\n", group_json);
  text += "],\n\"other_work\":[\n";
  append_joined(text, summary.work, ",\n", work_json);
  text += "],\n\"kernels\":[\n";
  append_launches(text, run);
  text += "]}\n";
  return text;
}

}  // namespace heddle::report
