#include "report/profile/html.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "report/profile/advice.h"
#include "report/profile/diagnosis.h"
#include "report/profile/encoding.h"
#include "report/profile/joined.h"
#include "report/profile/tracks.h"
#include "report/profile/wording.h"

namespace heddle::report {
namespace {

#include "profile_page.inc"  // kPage

constexpr std::string_view kDataPlace = "PROFILE_DATA";
constexpr uint32_t kContextLines = 3;
// Blocks are most of a kernel's data, so only the longest kernels keep theirs.
constexpr size_t kMostWithBlocks = 50;

std::string quote(const std::string& text) { return encode(text); }

template <class Enum>
std::string terms(size_t count) {
  std::string text;
  for (size_t index = 0; index < count; ++index) {
    const Term& each = term(static_cast<Enum>(index));
    text += fmt::format(R"({}{{"key":"{}","name":"{}","meaning":"{}"}})", index == 0 ? "" : ",", each.key,
                        each.name, each.meaning);
  }
  return text;
}

std::string advice_data(const Advice& advice) {
  return fmt::format(R"({{"title":{},"text":{},"saving":{},"file":{},"line":{}}})", encode(advice.title),
                     encode(advice.text), advice.saving, encode(advice.file), advice.line);
}

std::string indicator_data(const Indicator& each) {
  return fmt::format(R"({{"name":"{}","value":"{}","detail":{},"poor":{}}})", each.name, each.value,
                     encode(each.detail), each.is_poor);
}

std::string group_data(const KernelGroup& group, bool has_blocks) {
  Measurement kernel = *group.typical;
  if (!has_blocks) kernel.profile.blocks.clear();
  return fmt::format(
      R"({{"total":{},"count":{},"launches":{},"shape":{},"limiter":{},"reason":{},"caveats":[{}],)"
      R"("indicators":[{}],"advice":[{}],"typical":{}}})",
      group.total, group.launches, encode(describe_launches(group)), encode(describe_shape(kernel.shape)),
      encode(limiter_name(kernel.profile)), encode(describe_limiter(kernel)), joined(caveats(group), quote),
      joined(indicators(kernel), indicator_data), joined(advise(kernel), advice_data), encode(kernel));
}

std::string work_data(const WorkTotal& work) {
  return fmt::format(R"({{"kind":"{}","name":{},"total":{},"detail":{}}})", term(work.kind).key,
                     encode(work.name), work.total, encode(describe_work(work)));
}

// Only the lines that the kernels ran, and a few around them: the page is often passed on.
std::string sources_data(const ProfileSummary& summary, SourceFiles& sources) {
  std::map<std::string, std::set<uint32_t>> shown;
  for (const KernelGroup& group : summary.kernels) {
    for (const LineProfile& line : group.typical->profile.lines) {
      if (line.file.empty()) continue;
      std::set<uint32_t>& numbers = shown[line.file];
      if (line.line == 0) continue;
      for (uint32_t near = std::max(line.line, kContextLines + 1) - kContextLines;
           near <= line.line + kContextLines; ++near)
        numbers.insert(near);
    }
  }
  return joined(shown, [&](const auto& file) {
    const std::vector<std::string>& lines = sources.lines(file.first);
    const auto line_data = [&](uint32_t number) {
      return number <= lines.size() ? fmt::format(R"("{}":{})", number, encode(lines[number - 1])) : "";
    };
    return fmt::format(R"({{"file":{},"path":{},"lines":{{{}}}}})", encode(file.first),
                       encode(display_path(file.first)), joined(file.second, line_data));
  });
}

// A track's spans are numbers in fours: the gap before, the length, an index into `labels`, and bytes.
std::string timeline_data(const RunProfile& run, const ProfileSummary& summary) {
  std::map<std::tuple<SpanKind, std::string_view, int64_t>, size_t> numbers;
  std::string labels;
  const auto label_of = [&](const Span& span) {
    const int64_t group = run.is_selected_launch(span) ? int64_t{summary.group_of[span.measurement]} : -1;
    const auto [entry, is_new] = numbers.try_emplace({span.kind, run.name_of(span), group}, numbers.size());
    if (is_new) {
      labels +=
          fmt::format(R"({}{{"kind":"{}","kindName":"{}","name":{},"group":{}}})", labels.empty() ? "" : ",",
                      term(span.kind).key, term(span.kind).name, encode(run.name_of(span)), group);
    }
    return entry->second;
  };
  const std::string tracks = joined(lay_out_tracks(run), [&](const Track& track) {
    double end = 0;
    const std::string spans = joined(track.spans, [&](const Span* span) {
      const double gap = span->start - std::exchange(end, span->end);
      return fmt::format("{},{},{},{}", gap, span->length(), label_of(*span), span->bytes);
    });
    return fmt::format(R"({{"process":{},"name":"{}","spans":[{}]}})", track.process, track.name, spans);
  });
  return fmt::format(R"("labels":[{}],"tracks":[{}])", labels, tracks);
}

std::string page_data(const RunProfile& run, const ProfileSummary& summary, SourceFiles& sources) {
  size_t rank = 0;
  return fmt::format(
      R"({{"device":{},"caveats":[{}],"cold":{},"programs":[{}],"runTime":{},"kernelTime":{},"launches":{},)"
      R"("units":[{}],"stalls":[{}],"noAdvice":"{}","advice":[{}],"work":[{}],"groups":[{}],"sources":[{}],{}}})",
      encode(run.device.name), joined(caveats(run.device), quote), run.has_cold_caches,
      joined(run.programs, quote), summary.run_time, summary.kernel_time, summary.launches,
      terms<Unit>(kUnits), terms<Stall>(kStalls), kNoAdvice, joined(advise(summary), advice_data),
      joined(summary.work, work_data),
      joined(summary.kernels,
             [&](const KernelGroup& group) { return group_data(group, rank++ < kMostWithBlocks); }),
      sources_data(summary, sources), timeline_data(run, summary));
}

}  // namespace

// The data is the only part that holds the user's text. With no `<`, nothing in it can end its element.
std::string profile_as_html(const RunProfile& run, const ProfileSummary& summary, SourceFiles& sources) {
  const size_t place = kPage.find(kDataPlace);
  std::string page(kPage.substr(0, place));
  for (const char character : page_data(run, summary, sources))
    page += character == '<' ? std::string_view("\\u003c") : std::string_view(&character, 1);
  page += kPage.substr(place + kDataPlace.size());
  return page;
}

}  // namespace heddle::report
