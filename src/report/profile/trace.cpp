#include "report/profile/trace.h"

#include <fmt/core.h>

#include "report/profile/diagnosis.h"
#include "report/profile/encoding.h"
#include "report/profile/tracks.h"
#include "report/profile/wording.h"

namespace heddle::report {
namespace {

std::string arguments(const RunProfile& run, const Span& span) {
  if (span.kind == SpanKind::Library)
    return fmt::format(R"("estimate":true,"operations":{})", span.operations);
  if (span.kind != SpanKind::Kernel) return span.bytes != 0 ? fmt::format(R"("bytes":{})", span.bytes) : "";
  const Measurement& kernel = run.measurements[span.measurement];
  return fmt::format(R"("launch":"{}","limiter":"{}","sampled":{})", describe_shape(kernel.shape),
                     limiter_name(kernel.profile), run.is_sampled(span));
}

std::string metadata(std::string_view name, size_t process, size_t thread, const std::string& argument) {
  return fmt::format(R"({{"ph":"M","name":"{}","pid":{},"tid":{},"args":{{{}}}}},)"
                     "\n",
                     name, process, thread, argument);
}

}  // namespace

// Processes and threads count from 1, since viewers take 0 for the system's idle task.
std::string profile_as_trace(const RunProfile& run) {
  std::string text =
      fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"device":{},"calibrated":{}}},"traceEvents":[)"
                  "\n",
                  encode(run.device.name), run.device.is_calibrated);
  for (size_t process = 0; process < run.programs.size(); ++process)
    text += metadata("process_name", process + 1, 0, R"("name":)" + encode(run.programs[process]));
  size_t thread = run.programs.size();
  for (const Track& track : lay_out_tracks(run)) {
    ++thread;
    text += metadata("thread_name", track.process + 1, thread, R"("name":)" + encode(track.name));
    text +=
        metadata("thread_sort_index", track.process + 1, thread, fmt::format(R"("sort_index":{})", thread));
    for (const Span* span : track.spans) {
      text += fmt::format(
          R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{{}}}}},)"
          "\n",
          encode(run.name_of(*span)), term(span->kind).key, track.process + 1, thread, span->start / 1e3,
          span->length() / 1e3, arguments(run, *span));
    }
  }
  if (text.ends_with(",\n")) text.erase(text.size() - 2);
  text += "]}\n";
  return text;
}

}  // namespace heddle::report
