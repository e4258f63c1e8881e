#include "check/shadow/stream_race.h"

#include <fmt/core.h>

#include "support/demangle.h"

namespace heddle::check {
namespace {

bool waits_for(const Visit& reader, const Visit& writer) {
  const Traits traits = reader.actor->traits(reader.cell);
  return !writer.actor->is_kernel() && traits.is_strong() && traits.polls && writer.cell.writes != 0;
}

std::string advice_for(const Activity& earlier, const Activity& later) {
  if (earlier.is_host || later.is_host) {
    return fmt::format(
        "The work in {} may still be running. Call cudaStreamSynchronize, or wait for an event recorded "
        "after it, before the host touches this memory.",
        (earlier.is_host ? later : earlier).stream);
  }
  if (earlier.stream == later.stream) return "Add an edge between the two nodes of the graph.";
  return "Record an event after the one that must come first, and have the other's stream wait for it with "
         "cudaStreamWaitEvent; or put both in one stream.";
}

}  // namespace

bool is_signalling(const Actors& actors, const Visit& earlier, const Visit& later) {
  const Activity& first = *earlier.actor->activity;
  const Activity& second = *later.actor->activity;
  return (first.is_host && second.talks_to_host) || (second.is_host && first.talks_to_host) ||
         waits_for(earlier, later) || waits_for(later, earlier) || actors.has_signal_between(first, second);
}

report::Finding describe_stream_race(const Region& region, const Visit& earlier, const Visit& later) {
  const Activity& first = *earlier.actor->activity;
  const Activity& second = *later.actor->activity;
  std::string_view who = first.gpu != second.gpu ? "two GPUs" : "two streams";
  if (first.is_host || second.is_host) who = "the host and work in flight";
  report::Finding finding{
      .kind = report::FindingKind::Race,
      .summary = fmt::format("{} touch {} with nothing ordering them", who, region.describe()),
      .places = {earlier.place(), later.place()},
      .advice = advice_for(first, second)};
  for (const Visit* visit : {&earlier, &later}) {
    if (!visit->actor->is_kernel()) continue;
    // Which of the two ran first is chance, and must not make another finding.
    finding.kernel = std::max(finding.kernel, demangle(visit->actor->activity->name));
    finding.places.push_back(visit->actor->activity->place("launched"));
    finding.places.back().is_at_fault = false;
  }
  std::ranges::copy(region.places(), std::back_inserter(finding.places));
  return finding;
}

}  // namespace heddle::check
