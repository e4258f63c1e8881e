#include "report/profile/tracks.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace heddle::report {
namespace {

struct Place {
  uint32_t process = 0;
  bool is_on_gpu = false;
  uint32_t gpu = 0;
  uint32_t lane = 0;
  bool is_not_range = false;

  auto operator<=>(const Place&) const = default;

  [[nodiscard]] std::string name() const {
    if (is_on_gpu)
      return fmt::format("GPU {}, {}", gpu, lane == 0 ? "default stream" : fmt::format("stream {}", lane));
    return fmt::format("thread {}, {}", lane, is_not_range ? "CUDA calls" : "NVTX");
  }
};

}  // namespace

std::vector<Track> lay_out_tracks(const RunProfile& run) {
  std::map<Place, std::vector<const Span*>> places;
  for (const Span& span : run.spans)
    places[{span.process, !span.is_on_host(), span.gpu, span.lane, span.kind != SpanKind::Range}].push_back(
        &span);
  std::vector<Track> tracks;
  for (auto& [place, spans] : places) {
    // Of two equal ranges, the outer one is logged later.
    std::ranges::sort(spans, {}, [&](const Span* span) {
      return std::tuple(span->start, -span->end, run.spans.data() - span);
    });
    const size_t first = tracks.size();
    for (const Span* span : spans) {
      size_t row = first;
      while (row < tracks.size() && tracks[row].spans.back()->end > span->start) ++row;
      if (row == tracks.size()) tracks.push_back({place.process, place.name()});
      tracks[row].spans.push_back(span);
    }
  }
  return tracks;
}

}  // namespace heddle::report
