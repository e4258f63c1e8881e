// Names both sides of a race, and the synchronisation that is missing between them.
#include <fmt/core.h>

#include <algorithm>

#include "check/kernel/races.h"
#include "check/shadow/stream_race.h"

namespace heddle::check {
namespace {

using report::FindingKind;

std::string_view name_of(Scope scope) {
  constexpr std::string_view kNames[] = {"block", "cluster", "device", "system"};
  return kNames[static_cast<size_t>(scope)];
}

}  // namespace

std::string Races::advise(const Present& now, unsigned lane, const Past& past, Address address) const {
  const Traits& traits = now.access.traits;
  const Traits old = past.serials->actor->traits(past.cell);
  const Scope between = scope_between(now, past);
  if (past.moment.time == kPending) {
    return "The asynchronous operation may still be running, and __syncthreads() does not wait for it. Wait "
           "for "
           "its group or its mbarrier first.";
  }
  if (old.is_strong() && traits.is_strong() && between > std::min(old.scope, traits.scope)) {
    return fmt::format("An atomic of {} scope is not atomic for these two threads. Give both {} scope.",
                       name_of(std::min(old.scope, traits.scope)), name_of(between));
  }
  Moment moment = past.moment;
  moment.lane = past.cell.lane_at(address, old.size_shift);
  if (order_.has_learnt(now.access.warp(), device::lane_bit(lane), moment, true)) {
    return fmt::format(
        "The second thread saw the flag, but has no fence of {} scope after that. Add one, or read the "
        "flag with acquire order.",
        name_of(between));
  }
  const bool is_one_warp = between == Scope::Block && past.cell.warp == now.cell.warp;
  if (is_one_warp && traits.strength == Strength::Volatile)
    return "Since Volta a warp's lanes need not run in step, and volatile does not make them. Put "
           "__syncwarp() between them.";
  if (between == Scope::Block) {
    return fmt::format("Put __syncthreads() between them{}, or use an atomic if both update it.",
                       is_one_warp ? " (__syncwarp() if only one warp takes part)" : "");
  }
  if (now.run.space == device::Space::Shared) return "Put cluster.sync() between them.";
  return "Blocks run in no order. Use atomics for both, or two kernels; or pass a flag, with __threadfence() "
         "before it is "
         "set and after it is seen. Relaxed atomics and fences of block scope do not order blocks.";
}

void Races::report(const Present& now, unsigned lane, const Past& past, Address address) {
  Cell own = now.cell;
  own.lane = lane;
  own.is_ramp = own.has_company = 0;
  const Visit earlier{past.serials->actor, past.cell, past.block, address};
  const Visit later{watch_.serials.actor, own, watch_.number_of(now.access.warp().block().rank()), address};
  const device::Pointer pointer{now.run.space, address};
  const uint64_t object = bounds_.object_id(pointer, now.target);
  const auto old_place = static_cast<PlaceId>(past.cell.place);

  if (earlier.actor.get() != watch_.launch) {
    if (is_signalling(watch_.memory.actors(), earlier, later)) return;
    // The other's places have numbers of their own.
    const auto other =
        static_cast<PlaceId>(std::hash<std::string>()(earlier.actor->activity->name) + old_place) | 0x8000;
    return watch_.report({FindingKind::Race, now.access.place, static_cast<PlaceId>(other)}, object, [&] {
      report::Finding finding = describe_stream_race(*now.target.region, earlier, later);
      if (earlier.cell.is_strong != 0 && own.is_strong != 0)
        finding.advice = advise(now, lane, past, address);
      return finding;
    });
  }
  const auto [low, high] = std::minmax(now.access.place, old_place);
  watch_.report({FindingKind::Race, low, high}, object, [&] {
    const Object touched = bounds_.object_at(pointer);
    const bool is_pending = past.moment.time == kPending;
    report::Finding finding{
        .summary =
            fmt::format("{} touch {} with nothing ordering them",
                        is_pending ? "a thread and an asynchronous operation" : "two threads", touched.name),
        .places = {earlier.place(), later.place()},
        .advice = advise(now, lane, past, address)};
    std::ranges::copy(touched.places, std::back_inserter(finding.places));
    return finding;
  });
}

// Bulk copies and wgmma read shared memory by another path than threads write it (manual, section 8.6).
void Races::check_proxy(const Present& now, const Past& past, Address address) {
  if (now.cell.writes != 0 || past.cell.writes == 0 || past.moment.block != now.block.name) return;
  const auto is_fenced = [&](const WarpOrder& warp) { return past.moment.time < warp.proxy_fence; };
  if (watch_.launch->traits(past.cell).is_async || std::ranges::any_of(now.block.warps, is_fenced)) return;
  const device::Pointer pointer{device::Space::Shared, address};
  watch_.report(
      {FindingKind::Race, now.access.place, static_cast<PlaceId>(past.cell.place | 0x4000)},
      bounds_.object_id(pointer, {}), [&] {
        return report::Finding{
            .summary = fmt::format("an asynchronous operation may not see what a thread wrote to {}",
                                   bounds_.object_at(pointer).name),
            .places = {watch_.launch->place(past.cell, past.block, address),
                       watch_.place("async read", now.access.warp(), device::first_lane(now.run.lanes),
                                    now.access.place)},
            .advice = "Put fence.proxy.async after the write, and before the barrier between them."};
      });
}

}  // namespace heddle::check
