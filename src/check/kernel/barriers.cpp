#include "check/kernel/barriers.h"

#include <fmt/core.h>

#include "jit/kernel.h"

namespace heddle::check {
namespace {

using device::EachLane;
using report::FindingKind;

constexpr const char* kSameBarrierAdvice =
    "Every thread must reach the same __syncthreads(). Move it out of the branch, or give the loop the "
    "same number of turns in every thread.";

bool can_reach(const ptx::Function& function, uint32_t from, uint32_t to) {
  std::vector<bool> is_reached(function.body.size());
  for (std::vector<uint32_t> pending = {from}; !pending.empty();) {
    const uint32_t index = pending.back();
    pending.pop_back();
    if (index >= is_reached.size() || is_reached[index]) continue;
    is_reached[index] = true;
    const ptx::Instruction& instruction = function.body[index];
    const ptx::Opcode opcode = instruction.opcode;
    if (opcode == ptx::Opcode::Bra) pending.push_back(instruction.values[0].index);
    if (instruction.guard ||
        (opcode != ptx::Opcode::Bra && opcode != ptx::Opcode::Ret && opcode != ptx::Opcode::Exit))
      pending.push_back(index + 1);
  }
  return is_reached[to];
}

}  // namespace

void Barriers::start() {
  const auto blocks = watch_.cluster->blocks();
  if (std::exchange(has_open_rounds_, false)) rounds_.clear();
  rounds_.resize(blocks.size());
  latest_.assign(blocks.size() * blocks[0]->warps().size(), {});
  turns_ = latest_;
  comes_after_.clear();
  gathering_in_cluster_ = completed_in_cluster_ = {};
  remote_.clear();
}

void Barriers::arrive(const device::Split& split, const device::BarrierArrival& arrival) {
  const device::Warp& warp = *split.warp;
  Round& round = rounds_[warp.block().rank()][arrival.id];
  if (arrival.threads != 0) round.gathered.add(order_.contribution(warp, arrival.lanes));
  has_open_rounds_ = true;
  if (arrival.id >= device::kBarriers) return;

  const Site& site = site_at(split, split.instruction);
  const Arrival own{{split.top().routine, split.instruction, arrival.lanes, watch_.place_of(split, site, {})},
                    &warp,
                    arrival.threads,
                    site.is_aligned};
  const Arrival first = round.first.value_or(own);
  const Arrival last = std::exchange(round.last, own).value_or(own);
  round.first = first;
  // Warps may meet at different named barriers, but not at different __syncthreads(), and lanes never.
  const Arrival& other = arrival.id == 0 && arrival.threads == 0 ? first : (last.warp == &warp ? last : own);
  if (other.position.place != own.position.place && other.is_aligned && own.is_aligned) {
    report_mismatch(other, own, "threads of one block wait at different barriers, as if they were one",
                    kSameBarrierAdvice);
  }
  if (first.threads != own.threads && first.threads != 0 && own.threads != 0) {
    report_mismatch(first, own,
                    fmt::format("barrier {} is given counts of both {} and {} threads", arrival.id,
                                first.threads, own.threads),
                    "All the warps that meet at a barrier must give the same count.");
  }
}

void Barriers::report_mismatch(const Arrival& a, const Arrival& b, const std::string& summary,
                               const std::string& advice) {
  if (watch_.kernel().is_in_runtime(a.position.place)) return;
  const auto [low, high] = std::minmax(a.position.place, b.position.place);
  watch_.report({FindingKind::Barrier, low, high}, 0, [&] {
    const auto place_of = [&](const Arrival& each) {
      return watch_.place("barrier", *each.warp, device::first_lane(each.position.lanes),
                          each.position.place);
    };
    return report::Finding{.summary = summary, .places = {place_of(a), place_of(b)}, .advice = advice};
  });
}

void Barriers::complete(const device::Block& block, unsigned id, const device::Barrier& barrier) {
  Round& round = rounds_[block.rank()][id];
  if (barrier.expected_warps == 0 ||
      std::cmp_equal(std::popcount(barrier.waiting_warps), block.warps().size())) {
    order_.synchronize(block);
    if (round.first && round.first->is_aligned && barrier.expected_warps == 0)
      check_skipping(block, *round.first);
  } else {
    for (const unsigned index : EachLane(barrier.waiting_warps))
      order_.learn(*block.warps()[index], device::kAllLanes, round.gathered);
  }
  round = {};
}

// Between two turns of a loop, a thread has been through its whole body.
void Barriers::note_turn(const Site& site, const jit::Call& call) {
  const size_t warp = device::index_in_cluster(call.warp);
  const Position last =
      std::exchange(turns_[warp], {call.split.top().routine, call.split.instruction, call.lanes});
  if (last.routine == turns_[warp].routine && last.instruction == call.split.instruction &&
      (last.lanes & call.lanes) != 0)
    latest_[warp] = {last.routine, last.instruction, last.lanes & call.lanes,
                     watch_.place_of(call.split, site, {}), true};
}

// A thread that returns early counts as having arrived, and the compiler may merge its last store with the
// kernel's. So a thread has jumped over a barrier only if it goes on to use shared memory, or to turn a loop
// that the barrier is in.
void Barriers::check_skipping(const device::Block& block, const Arrival& arrival) {
  const Position& barrier = arrival.position;
  for (const auto& warp : block.warps()) {
    const Position latest = std::exchange(latest_[device::index_in_cluster(*warp)], {});
    turns_[device::index_in_cluster(*warp)] = {};
    if (latest.routine != barrier.routine || (latest.lanes & warp->live()) != 0) continue;
    const auto [known, is_new] =
        comes_after_.try_emplace({barrier.routine, barrier.instruction, latest.instruction});
    if (is_new) {
      const ptx::Function& function = static_cast<const jit::CompiledRoutine*>(barrier.routine)->function;
      known->second = can_reach(function, barrier.instruction, latest.instruction) &&
                      can_reach(function, latest.instruction, barrier.instruction) == latest.is_turn;
    }
    if (!known->second) continue;
    watch_.report({FindingKind::Barrier, barrier.place}, 0, [&] {
      return report::Finding{
          .summary = "some threads of a block skip a barrier that the others wait at",
          .places = {watch_.place("barrier", *arrival.warp, device::first_lane(barrier.lanes), barrier.place),
                     watch_.place("went on", *warp, device::first_lane(latest.lanes), latest.place)},
          .advice = kSameBarrierAdvice};
    });
  }
}

void Barriers::note_remote(const WarpAccess& access, const Run& run) {
  // A flag that the owner waits for is itself the synchronisation.
  if (access.traits.is_strong() && access.store != nullptr) return;
  const device::Warp& warp = access.warp();
  remote_[{device::rank_of(run.address), device::index_in_cluster(warp)}] = {
      &warp,
      {order_.name_of(warp.block().rank()), warp.index(), device::first_lane(run.lanes), order_.of(warp).now},
      access.place};
}

bool Barriers::check_exits() {
  bool has_found = false;
  for (const auto& [key, remote] : remote_) {
    const device::Block& owner = *watch_.cluster->blocks()[key.first];
    const auto knows = [&](const WarpOrder& warp) {
      const View view = warp.view_of(device::kAllLanes);
      const auto covers = [&](const Knowledge& each) { return each.covers(remote.moment); };
      return covers(view.known) || std::ranges::any_of(view.seen, covers);
    };
    const Traits& traits = watch_.kernel().places.traits(remote.place);

    if (!owner.is_finished() || std::ranges::any_of(order_.of(owner).warps, knows)) continue;
    has_found = true;
    watch_.report({FindingKind::Race, remote.place}, 0, [&] {
      const auto& entry = static_cast<const jit::CompiledRoutine&>(*owner.launch().kernel->entry);
      report::Place exit = watch_.place("exit", *owner.warps()[0], 0, remote.place);
      exit.frames = watch_.kernel().places.frames(entry.function, entry.function.body.back());
      return report::Finding{
          .summary = "a block may exit while another still uses its shared memory",
          .places = {watch_.place(describe_role(traits), *remote.warp, remote.moment.lane, remote.place),
                     exit},
          .advice = "Put cluster.sync() at the end of the kernel."};
    });
  }
  return has_found;
}

void for_each_member_set(Watch& watch, const jit::Call& call, const Site& site,
                         const std::function<void(LaneMask)>& visit) {
  if (!call.instruction.has(ptx::Modifier::Sync)) return visit(call.lanes);
  const device::Lanes masks = call.values[call.values.count - 1];
  for (LaneMask left = call.lanes; left != 0;) {
    const auto mask = masks.get<LaneMask>(device::first_lane(left));
    LaneMask alike = masks.is_uniform() ? left : 0;
    for (const unsigned lane : EachLane(left & ~alike))
      alike |= masks.get<LaneMask>(lane) == mask ? device::lane_bit(lane) : 0;
    left &= ~alike;
    visit(alike);

    const LaneMask outside = alike & ~mask;
    const LaneMask disagreeing = mask & call.lanes & ~alike;
    if ((outside | disagreeing) == 0) continue;
    const PlaceId place = watch.place_of(call.split, site, {});
    watch.report({FindingKind::Barrier, place}, 0, [&] {
      const unsigned lane = device::first_lane(outside != 0 ? outside : alike);
      return report::Finding{
          .summary = outside != 0
                         ? fmt::format("lane {} is not in its own member mask, {:#010x}", lane, mask)
                         : fmt::format("the member mask {:#010x} names lane {}, which gives another mask",
                                       mask, device::first_lane(disagreeing)),
          .places = {watch.place("call", call.warp, lane, place)},
          .advice =
              "Each lane that takes part must be in the mask, and all the lanes in it must give the same "
              "one."};
    });
  }
}

}  // namespace heddle::check
