// Turns a cluster that can make no progress into a finding: who waits where, and for what.
#include <fmt/core.h>

#include <algorithm>

#include "check/kernel/barriers.h"
#include "jit/kernel.h"

namespace heddle::check {
namespace {

using ptx::Opcode;
using report::FindingKind;

constexpr size_t kMostPlaces = 3;

// The threads that wait at one place.
struct Wait {
  const device::Split* split;
  PlaceId place;
  std::string_view what;
  unsigned threads = 0;
};

bool is_poll(const device::Split& split, uint32_t index) {
  const Opcode opcode = instruction_at(split, index).opcode;
  return opcode == Opcode::MbarrierTest ||
         (site_at(split, index).role == Site::Role::Operation && site_at(split, index).traits.polls);
}

// A loop yields at its end, but what it reads says more.
uint32_t waiting_instruction(const device::Split& split) {
  if (split.is_blocked()) return split.instruction;
  const std::vector<ptx::Instruction>& body = jit::CompiledRoutine::of(split).function.body;
  for (uint32_t last = split.instruction; last < body.size(); ++last) {
    if (body[last].opcode != Opcode::Bra || body[last].values[0].index > split.instruction) continue;
    for (uint32_t index = body[last].values[0].index; index < last; ++index) {
      if (is_poll(split, index)) return index;
    }
    break;
  }
  return split.instruction;
}

std::string_view awaited(const device::Split& split, uint32_t instruction) {
  if (split.meeting != nullptr) return "other lanes of its warp";
  const Opcode opcode = instruction_at(split, instruction).opcode;
  if (opcode == Opcode::MbarrierTest) return "an mbarrier's phase";
  if (!split.is_blocked()) return "memory to change";
  return opcode == Opcode::ClusterWait ? "its cluster" : "a barrier";
}

std::vector<Wait> find_waits(Watch& watch) {
  std::vector<Wait> waits;
  for (const auto& block : watch.cluster->blocks()) {
    for (const auto& warp : block->warps()) {
      for (const device::Split* split : warp->splits()) {
        const uint32_t instruction = waiting_instruction(*split);
        const PlaceId place = watch.kernel().places.intern(*split, instruction, {});
        auto wait = std::ranges::find(waits, place, &Wait::place);
        if (wait == waits.end()) wait = waits.insert(wait, {split, place, awaited(*split, instruction)});
        wait->threads += std::popcount(split->alive);
      }
    }
  }
  // Those at a barrier are usually waiting for the others.
  std::ranges::sort(waits, {},
                    [](const Wait& wait) { return std::pair(wait.split->is_blocked(), wait.place); });
  waits.resize(std::min(waits.size(), kMostPlaces));
  return waits;
}

}  // namespace

void report_deadlock(Watch& watch) {
  const std::vector<Wait> waits = find_waits(watch);
  if (waits.empty()) return;
  report::Finding finding{.summary = "every thread is waiting, so the kernel would never end"};
  for (const Wait& wait : waits) {
    report::Place& place = finding.places.emplace_back(
        watch.place("waits", *wait.split->warp, device::first_lane(wait.split->alive), wait.place));
    place.actor += fmt::format(
        "{}, for {}", wait.threads > 1 ? fmt::format(" and {} more", wait.threads - 1) : "", wait.what);
  }
  const Wait& first = waits[0];
  if (!first.split->is_blocked() &&
      instruction_at(*first.split, waiting_instruction(*first.split)).opcode != Opcode::MbarrierTest) {
    finding.advice =
        "Nothing that is running can change what they poll. Is a lock left held, or do they wait for a block "
        "that cannot start until they end?";
    return watch.report({FindingKind::Deadlock, first.place}, 0, [&] { return finding; });
  }
  finding.advice =
      "The threads that they wait for are waiting elsewhere, or the barrier expects more arrivals or bytes "
      "than come.";
  watch.report({FindingKind::Deadlock, first.place}, 0, [&] { return finding; });
  finding.summary = "a barrier or a member mask waits for more than ever arrives";
  finding.advice = "Check its count or its mask against the threads that reach it.";
  watch.report({FindingKind::Barrier, first.place}, 1, [&] { return finding; });
}

}  // namespace heddle::check
