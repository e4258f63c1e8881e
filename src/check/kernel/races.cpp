#include "check/kernel/races.h"

#include <algorithm>
#include <cstring>

#include "check/shadow/stream_race.h"

namespace heddle::check {
namespace {

using device::Space;

// An access that is ordered after another stands in for it, if all that races with that races with it too.
Fate after(Cell cell, Cell old) {
  return cell.is_like(old) || (cell.writes != 0 && cell.is_strong == 0) ? Fate::Dropped : Fate::Kept;
}

Fate after_all(Cell cell, Cell old) {
  return after(cell, old) == Fate::Dropped ? Fate::Dropped : Fate::Settled;
}

// Whether two strong accesses are meant to meet. A volatile one is only if it is a flag, and not data.
// Between the lanes of a warp in shared memory, only a loop that waits makes a flag.
bool may_meet(const Traits& a, const Traits& b, bool is_warp_synchronous) {
  if (a.strength == Strength::Atomic && b.strength == Strength::Atomic) return true;
  const auto is_flag = [&](const Traits& each, const Traits& other) {
    if (!each.writes && (each.strength == Strength::Atomic || other.strength == Strength::Atomic))
      return true;
    return is_warp_synchronous ? each.polls : each.steers;
  };
  return is_flag(a, b) || is_flag(b, a);
}

}  // namespace

void Races::start() {
  const auto blocks = watch_.cluster->blocks();
  shared_.resize(blocks.size());
  serials_.resize(blocks.size());
  for (const auto& block : blocks) {
    shared_[block->rank()].lines.assign((block->state().shared_bytes + kLineBytes - 1) / kLineBytes, {});
    serials_[block->rank()] = {order_.name_of(block->rank())};
  }
  if (known_for_ != watch_.launch) known_ = {};
  known_for_ = watch_.launch;
}

// Between two barriers: the plain reads of a block, or the atomics of one place whose results go unread.
inline Crowd Races::crowd_in_shared(const Present& now) const {
  const Traits& traits = now.access.traits;
  const bool is_alike =
      traits.writes ? traits.strength == Strength::Atomic && !traits.observes : !traits.is_strong();
  if (!is_alike || traits.is_async || !now.warp.groups.empty() || shared_.size() > 1) return {};
  return {(now.block.synced + 1) << kPlaceBits | (traits.writes ? now.access.place : 0), Fate::PeerInBlock};
}

bool Races::add(const WarpAccess& access, const Run& run, const Target& target) {
  const device::Warp& warp = access.warp();
  const unsigned rank = warp.block().rank();
  Present now{access, run, target, order_.of(warp.block()), order_.of(warp), cell_of(access, run)};
  if (run.space == Space::Global) {
    if (target.region->is_internal) return true;
    now.cell.stamp =
        now.warp.now >> kTimeBits == 0 ? make_stamp(now.block.name, now.warp.now) : late_stamp(now, rank);
    const Serials& launch = watch_.serials;
    const bool only_reads = now.cell.writes == 0 && now.warp.groups.empty();
    // Most cells are of earlier launches, or are other blocks' reads.
    const auto judge_quickly = [&](Cell old, Address line, WordMask words) __attribute__((always_inline)) {
      const uint64_t index = ((old.stamp >> kTimeBits) - launch.first) % kSerials;
      if (index >= kSerials / 2 && launch.follows_all) return after_all(now.cell, old);
      if (only_reads && index < launch.count && launch.first + index != now.block.name &&
          old.is_like(now.cell))
        return Fate::PeerInLaunch;
      return judge_global(now, old, line, words);
    };
    const Crowd readers{static_cast<uint32_t>(launch.first), Fate::PeerInLaunch};
    return target.shadow->access(run.address, run.bytes, now.cell,
                                 only_reads && now.cell.is_strong == 0 ? readers : Crowd{}, judge_quickly);
  }
  if (run.space != Space::Shared || bounds_.is_reserved(run.address)) return true;

  now.cell.stamp = shared_stamp(rank, access.is_pending ? kPending : now.warp.now);
  const Crowd crowd = crowd_in_shared(now);
  SharedShadow& shadow = shared_[device::rank_of(run.address)];
  for_each_line(run.address, run.bytes, [&](Address line, uint32_t offset, uint32_t size) {
    const size_t index = device::in_block(line, 0) / kLineBytes;
    if (shadow.lines[index].is_crowded(words_touched(offset, size), crowd)) return;
    const auto judge_shared = [&](Cell old, WordMask words) __attribute__((always_inline)) {
      // Most cells are from before the latest barrier.
      if (old.stamp - shared_stamp(rank, 0) < now.block.synced && !access.traits.is_async_proxy)
        return after_all(now.cell, old);
      const Past past = past_in_shared(old);
      if (access.traits.is_async_proxy) [[unlikely]]
        check_proxy(now, past, line + uint64_t{4} * std::countr_zero(words));
      return judge(now, past, line, words);
    };
    for_each_word_mask(offset, size, [&](WordMask words, unsigned bytes) {
      shadow.lines[index].add(now.cell.with_bytes(bytes), words, crowd, judge_shared,
                              [&]() -> Spill& { return shadow.spill_at(index); });
    });
  });
  return true;
}

Races::Past Races::past_in_shared(Cell cell) const {
  const unsigned rank = cell.stamp >> 31;
  const Moment moment{order_.name_of(rank), static_cast<unsigned>(cell.warp), kEveryLane,
                      static_cast<Time>(cell.stamp & kPending)};
  return {cell, moment, &watch_.serials, watch_.number_of(rank)};
}

// Calls visit(cell&, its line's address, words).
void Races::for_each_shared_cell(Address address, uint32_t bytes, auto visit) {
  SharedShadow& shadow = shared_[device::rank_of(address)];
  for_each_line(address, bytes, [&](Address line, uint32_t offset, uint32_t size) {
    const size_t index = device::in_block(line, 0) / kLineBytes;
    for_each_word_mask(offset, size, [&](WordMask words, unsigned) {
      shadow.lines[index].for_each(
          words, [&](Cell& cell) { visit(cell, line, words); },
          [&]() -> Spill& { return shadow.spill_at(index); });
    });
  });
}

void Races::glance(const WarpAccess& access, const Run& run) {
  const Present now{
      access, run, {}, order_.of(access.warp().block()), order_.of(access.warp()), cell_of(access, run)};
  for_each_shared_cell(run.address, run.bytes, [&](Cell old, Address line, WordMask words) {
    judge(now, past_in_shared(old), line, words);
  });
}

void Races::complete(Address address, uint32_t bytes, Cell pending, const device::Warp& warp, Cell finisher) {
  finisher.stamp = shared_stamp(warp.block().rank(), order_.of(warp).now);
  for_each_shared_cell(address, bytes, [&](Cell& cell, Address, WordMask) {
    if (cell.with_bytes(0) == pending) cell = finisher.with_bytes(cell.bytes);
  });
}

uint64_t Races::late_stamp(const Present& now, unsigned rank) {
  const Time time = now.warp.now;
  const size_t span = time >> kTimeBits;
  std::vector<uint64_t>& serials = serials_[rank];
  if (serials.size() <= span) serials.resize(span + 1);
  if (serials[span] == 0) {
    serials[span] = watch_.memory
                        .enlist({.count = 1,
                                 .actor = watch_.serials.actor,
                                 .block = watch_.number_of(rank),
                                 .name = now.block.name,
                                 .time = static_cast<Time>(span << kTimeBits)})
                        .first;
  }
  return make_stamp(serials[span], time);
}

Fate Races::judge_global(const Present& now, Cell old, Address line, WordMask words) {
  const uint64_t serial = actors_.serial_of(old);
  const Serials* serials = &watch_.serials;
  if (!serials->contains(serial)) {
    auto* known =
        std::ranges::find_if(known_, [&](const Known& each) { return each.serials.contains(serial); });
    if (known == known_.end()) {
      known = &known_[next_known_++ % known_.size()];
      known->serials = actors_.find(serial);
      const Actor* actor = known->serials.actor.get();
      known->is_ordered =
          actor == nullptr || (actor != watch_.launch && watch_.activity().follows(*actor->activity));
    }
    if (known->is_ordered) return after(now.cell, old);
    serials = &known->serials;
  }
  const uint64_t index = serial - serials->first;
  const Time time = serials->time + old.stamp % (1U << kTimeBits);
  return judge(now,
               {old,
                {serials->name + index, static_cast<unsigned>(old.warp), kEveryLane, time},
                serials,
                serials->block + index},
               line, words);
}

[[gnu::always_inline]] inline bool Races::is_plainly_ordered(const Present& now, const Past& past) const {
  if (past.moment.block != now.block.name) return false;
  if (past.cell.warp != now.cell.warp) return past.moment.time < now.block.synced;
  if (past.moment.time < now.warp.synced) return true;
  const Cell old = past.cell;
  if (old.lane != now.cell.lane || old.is_ramp != now.cell.is_ramp ||
      (old.has_company | now.cell.has_company) != 0 || past.moment.time == kPending) {
    return false;
  }
  return old.is_ramp == 0 || watch_.launch->traits(old).size_shift == now.access.traits.size_shift;
}

[[gnu::always_inline]] inline Fate Races::as_peer(const Present& now, const Past& past) const {
  if (!past.cell.is_like(now.cell)) return Fate::Kept;
  if (past.moment.block == now.block.name)
    return past.cell.warp == now.cell.warp ? Fate::PeerInWarp : Fate::PeerInBlock;
  return past.serials->actor.get() == watch_.launch ? Fate::PeerInLaunch : Fate::PeerElsewhere;
}

[[gnu::always_inline]] inline Fate Races::judge(const Present& now, const Past& past, Address line,
                                                WordMask words) {
  if (is_plainly_ordered(now, past)) return after(now.cell, past.cell);
  if (!now.warp.groups.empty()) {
    Moment moment = past.moment;
    if (past.cell.is_ramp == 0) moment.lane = past.cell.lane;
    if (order_.has_learnt(now.access.warp(), now.run.lanes, moment, false)) return after(now.cell, past.cell);
  }
  return (past.cell.writes | now.cell.writes) == 0 ? as_peer(now, past)
                                                   : judge_conflict(now, past, line, words);
}

Scope Races::scope_between(const Present& now, const Past& past) const {
  if (past.moment.block == now.block.name) return Scope::Block;
  const Actor& actor = *past.serials->actor;
  if (&actor == watch_.launch)
    return past.block - watch_.number_of(0) < shared_.size() ? Scope::Cluster : Scope::Gpu;
  return actor.activity->gpu == watch_.activity().gpu && !actor.activity->is_host ? Scope::Gpu
                                                                                  : Scope::System;
}

Fate Races::judge_conflict(const Present& now, const Past& past, Address line, WordMask words) {
  const Actor& actor = *past.serials->actor;
  const Traits& traits = now.access.traits;
  const Traits old = actor.traits(past.cell);
  const bool is_own_warp = past.moment.block == now.block.name && past.cell.warp == now.cell.warp;
  const bool meets = old.is_strong() && traits.is_strong() &&
                     scope_between(now, past) <= std::min(old.scope, traits.scope) &&
                     may_meet(old, traits, is_own_warp && now.run.space == Space::Shared);
  if (meets || (!actor.is_kernel() && traits.polls)) {
    if (!traits.observes || !old.writes || (traits.strength == Strength::Volatile && !traits.polls))
      return as_peer(now, past);
    // A write that has been seen comes before all that its reader does next.
    if (&actor != watch_.launch) actors_.note_signal(actor.activity, watch_.launch->activity);
    return Fate::Dropped;
  }

  if (&actor == watch_.launch && past.moment.block != now.block.name && old.writes != traits.writes &&
      watch_.kernel().is_library_scan)
    return after(now.cell, past.cell);

  if (&actor == watch_.launch && watch_.kernel().is_openmp && is_ordered_in_openmp(now, past))
    return after(now.cell, past.cell);

  const uint64_t step = std::min<uint64_t>({old.size(), now.access.size, 4});
  for (const unsigned lane : device::EachLane(now.run.lanes)) {
    const Address start = now.access.address_in_space(lane);
    const Address end = std::min(start + now.access.size, line + kLineBytes);
    for (Address address = std::max(start, line); address < end; address += step) {
      if (!device::has_lane(words, (address - line) / 4) ||
          (past.cell.bytes >> address % 4 & ((1U << step) - 1)) == 0)
        continue;
      const unsigned past_lane = past.cell.lane_at(address, old.size_shift);
      if (is_ordered(now, lane, past, past_lane) || is_harmless(now, lane, past, past_lane)) continue;
      report(now, lane, past, address);
      return as_peer(now, past);
    }
  }
  return after(now.cell, past.cell);
}

// The first lane does a thread's atomics, and so learns for all.
bool Races::is_ordered_in_openmp(const Present& now, const Past& past) {
  return (past.moment.block == now.block.name && past.cell.warp == now.cell.warp) ||
         watch_.kernel().is_in_runtime(now.access.place) || watch_.kernel().is_in_runtime(past.cell.place) ||
         is_ordered(now, 0, past, 0);
}

bool Races::is_ordered(const Present& now, unsigned lane, const Past& past, unsigned past_lane) {
  Moment moment = past.moment;
  moment.lane = past_lane;
  if (moment.time == kPending) return false;
  if (moment.block == now.block.name && past.cell.warp == now.cell.warp) {
    if (past.cell.has_company == 0 && lane == past_lane) return true;
    if (moment.time < now.warp.time_known(lane, past_lane)) return true;
    // A shuffle orders no memory, but a lane that reached one has done its earlier reads.
    if (past.cell.writes == 0 && moment.time < std::min(now.warp.met[lane], now.warp.met[past_lane]))
      return true;
    // Lanes that stored one value together each read back their own.
    if (past.cell.has_company != 0 && past.cell.writes != 0 &&
        watch_.launch->traits(past.cell).strength != Strength::Atomic)
      return true;
  }
  // The card does not guess past a branch, so only a stale line in L1 could undo a wait with no fence after
  // it.
  return order_.has_learnt(now.access.warp(), device::lane_bit(lane), moment, now.access.traits.skips_l1);
}

// Two stores of the same value, which is no accident: it is a constant, or they are one instruction.
bool Races::is_harmless(const Present& now, unsigned lane, const Past& past, unsigned past_lane) const {
  const WarpAccess& access = now.access;
  if (access.store == nullptr || past.cell.writes == 0) return false;
  const bool is_same_place = past.serials->actor.get() == watch_.launch && past.cell.place == now.cell.place;
  if (is_same_place && past.cell.stamp == now.cell.stamp && past.cell.warp == now.cell.warp &&
      device::has_lane(access.lanes, past_lane) && access.addresses[lane] == access.addresses[past_lane]) {
    return access.stores_alike(lane, past_lane);
  }
  if (!access.traits.stores_constant || !past.serials->actor->traits(past.cell).stores_constant) return false;
  if (is_same_place) return true;
  const size_t elements = (access.store->values.count - 1) / 2;
  const std::byte* held = device::try_resolve(access.warp(), {Space::Generic, access.addresses[lane]},
                                              access.size, device::Access::Read);
  for (size_t element = 0; held != nullptr && element < elements; ++element) {
    const uint64_t value = access.store->values[1 + element].bits(lane);
    if (std::memcmp(&value, held + element * access.size / elements, access.size / elements) != 0)
      return false;
  }
  return held != nullptr;
}

}  // namespace heddle::check
