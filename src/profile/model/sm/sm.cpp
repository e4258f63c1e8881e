#include "profile/model/sm/sm.h"

#include <algorithm>

namespace heddle::profile::model {
namespace {

// How long a failed test of an mbarrier suspends its warp, unless the mbarrier is signalled.
constexpr Cycle kMbarrierPatience = 1024;
// More than the words of local memory that a thread can have.
constexpr Line kLocalLinesPerWarp = 131101;
constexpr unsigned kSlotsPerSm = 64;

constexpr size_t index(Stall stall) { return static_cast<size_t>(stall); }

// Charges the cycles since a warp's last issue to what kept it from this one.
void charge_stalls(const TimedWarp& warp, const Operation& operation, Cycle pipe_opens, Cycle now) {
  Cycle charged = warp.since;
  const auto charge = [&](Cycle until, Stall why) {
    until = std::clamp(until, charged, now);
    warp.tally->stalls[index(why)] += until - charged;
    charged = until;
  };
  charge(warp.held_until, warp.held_for);
  charge(warp.operands_ready, operation.reason);
  charge(pipe_opens, operation.pipe == Pipe::Memory ? Stall::MemoryThrottle : Stall::MathPipe);
  charge(now, Stall::NotSelected);
}

void count_cost(const Access& access, OperationTally& tally) {
  if (access.target == Target::None || access.target == Target::Constant) return;
  OperationTally::Cost& cost = access.target == Target::Global
                                   ? tally.global
                                   : (access.target == Target::Local ? tally.local : tally.shared);
  ++cost.requests;
  cost.actual += access.actual;
  cost.ideal += access.ideal;
}

void prefetch_lines(const void* start, size_t lines) {
  constexpr size_t kHostLineBytes = 64;
  for (size_t line = 0; line < lines && start != nullptr; ++line)
    __builtin_prefetch(static_cast<const char*>(start) + line * kHostLineBytes);
}

void prefetch_trace(const TimedWarp& warp) {
  prefetch_lines(warp.scoreboard.data(), 2);
  prefetch_lines(warp.trace.steps.data() + std::min<size_t>(warp.steps_taken, warp.trace.steps.size()), 1);
  prefetch_lines(warp.trace.accesses.data() + warp.next_access, 2);
  prefetch_lines(warp.trace.requests.data() + warp.next_request, 2);
  if (warp.steps_taken >= warp.trace.steps.size()) prefetch_lines(warp.engine, 4);
}

Stall stall_of(Group group) { return group == Group::Products ? Stall::Gmma : Stall::LongScoreboard; }

}  // namespace

Sm::Sm(Chip& chip, unsigned id)
    : chip_(chip),
      timing_(chip.timing),
      schedulers_(timing_.sm.schedulers),
      id_(id),
      load_store_unit_(timing_, chip.crossbar, id, chip.l1_bytes),
      copy_unit_(timing_, chip.crossbar, id) {}

// A warp goes to the scheduler with the fewest. The first on an SM miss the kernel's parameters.
void Sm::add(TimedWarp& warp, Cycle start) {
  for (size_t tried = 0, first = next_scheduler_; tried < schedulers_.size(); ++tried) {
    const size_t other = (first + tried) % schedulers_.size();
    if (schedulers_[other].warps().size() < schedulers_[next_scheduler_].warps().size())
      next_scheduler_ = other;
  }
  schedulers_[next_scheduler_].add(warp);
  next_scheduler_ = (next_scheduler_ + 1) % schedulers_.size();

  if (free_slots_.empty()) free_slots_.push_back(warps_);
  warp.slot = free_slots_.back();
  free_slots_.pop_back();
  const auto arrival = static_cast<double>(start + chip_.skimmed);
  usage_.warps -= arrival;
  if (warps_++ == 0) usage_.active -= arrival;

  if (parameters_ready_ == 0 && chip_.has_parameters)
    parameters_ready_ = start + static_cast<Cycle>(timing_.l2.far_latency);
  warp.next = warp.end = nullptr;
  warp.last_step = {};
  warp.steps_taken = 0;
  warp.trace.clear();
  warp.since = start;
  warp.held_until = std::max(start, parameters_ready_);
  warp.held_for = Stall::Wait;
  announce(warp);
}

Cycle Sm::next_time() const {
  Cycle next = kNever;
  for (const WarpScheduler& scheduler : schedulers_) next = std::min(next, scheduler.next_time());
  return next;
}

void Sm::prefetch(Cycle end) const {
  for (const WarpScheduler& scheduler : schedulers_)
    scheduler.for_each_due(end, [](const TimedWarp& warp) { prefetch_lines(&warp, 5); });
}

void Sm::run_until(Cycle end) {
  for (const WarpScheduler& scheduler : schedulers_) scheduler.for_each_due(end, prefetch_trace);
  for (Cycle now = next_time(); now < end; now = next_time()) {
    for (WarpScheduler& scheduler : schedulers_) {
      if (scheduler.next_time() != now) continue;
      TimedWarp& warp = scheduler.next_warp();
      warp.next == warp.end ? resume(warp, now) : issue(scheduler, warp, now);
    }
  }
}

[[gnu::always_inline]] inline void Sm::issue(WarpScheduler& scheduler, TimedWarp& warp, Cycle now) {
  const Operation& operation = *warp.next;
  if (now > warp.since) charge_stalls(warp, operation, scheduler.opens_at(operation.pipe), now);
  scheduler.issue(operation);
  warp.since = now + 1;
  warp.held_until = now + operation.stall;
  warp.held_for = Stall::Wait;
  const Cycle done =
      operation.action == Action::Compute ? now + operation.latency : execute(operation, warp, now);
  if (operation.slot != 0) warp.scoreboard[operation.slot] = done;
  ++warp.tally;
  if (warp.fetched != 0) warp.fetched += timing_.instruction_cache.cold_interval;
  if (++warp.next == warp.end && warp.steps_taken < warp.trace.steps.size()) take_step(warp);
  announce(warp);
}

void Sm::announce(TimedWarp& warp) {
  if (warp.next == warp.end) return warp.scheduler->announce(warp, warp.held_until, Pipe::None);
  const Operation& operation = *warp.next;
  if (warp.fetched != 0) warp.hold(static_cast<Cycle>(warp.fetched), Stall::Wait);
  Cycle ready = 0;
  for (unsigned wait = 0; wait < operation.waits; ++wait)
    ready = std::max(ready, warp.scoreboard[warp.waits[operation.first_wait + wait]]);
  warp.operands_ready = ready;
  warp.scheduler->announce(warp, std::max(ready, warp.held_until), operation.pipe);
}

// A jump costs more than falling through, and more again if it parts the lanes.
void Sm::take_step(TimedWarp& warp) {
  const Step& step = warp.trace.steps[warp.steps_taken++];
  Tally& tally = *step.tally;
  const Code& code = tally.code;
  const Segment& segment = code.segments[step.segment];
  warp.next = &code.operations[segment.first];
  warp.end = warp.next + segment.size();
  warp.tally = &tally.operations[segment.first];
  warp.waits = code.waits.data();
  warp.accesses = warp.trace.accesses.data() + step.first_access;
  if (warp.scoreboard.size() < code.slots) warp.scoreboard.resize(code.slots);
  ++tally.segments[step.segment].timed;
  const uint64_t work =
      uint64_t{code.segments[segment.rolled].size()} * (segment.rolled == step.segment ? 1 : kUnrolling);
  work_ += work;
  chip_.timed_work += work;

  const Step last = std::exchange(warp.last_step, step);
  if (last.tally != nullptr && (last.tally != &tally || code.segments[last.segment].next != segment.rolled)) {
    const bool is_other_side = (last.lanes & step.lanes) == 0;
    const double cycles =
        timing_.branch.taken_latency + (is_other_side ? timing_.branch.diverged_latency : 0);
    warp.hold(warp.since - 1 + static_cast<Cycle>(cycles), Stall::Wait);
  }

  warp.fetched = 0;
  if (!chip_.is_cold) return;
  const uint32_t number = tally.segments[step.segment].number;
  if (number >= first_fetched_.size()) first_fetched_.resize(chip_.recorder.segments());
  const auto now = static_cast<double>(warp.held_until);
  if (first_fetched_[number] == 0) first_fetched_[number] = now;
  if (first_fetched_[number] + segment.size() * timing_.instruction_cache.cold_interval > now)
    warp.fetched = first_fetched_[number];
}

// Returns when the result is ready.
Cycle Sm::execute(const Operation& operation, TimedWarp& warp, Cycle now) {
  const auto time = static_cast<double>(now);
  GroupTimes& groups = warp.groups[static_cast<size_t>(operation.group)];
  switch (operation.action) {
    case Action::WarpgroupProduct: {
      const double cycles = static_cast<double>(operation.interval) / kTicksPerCycle;
      const double start = warp.scheduler->products.serve(time, cycles);
      warp.groups[static_cast<size_t>(Group::Products)].add(static_cast<Cycle>(start + cycles) +
                                                            operation.latency);
      break;
    }
    case Action::Commit: groups.commit(); break;
    case Action::Wait: warp.hold(groups.all_but(operation.argument), stall_of(operation.group)); break;
    case Action::Barrier:
      warp.is_at_barrier = true;
      warp.held_for = Stall::Barrier;
      [[fallthrough]];
    case Action::Arrive: {
      const double counted =
          std::max(barriers_.serve(time, timing_.barrier.warp_latency), static_cast<double>(warp.served));
      warp.block->barrier_done =
          std::max(warp.block->barrier_done, static_cast<Cycle>(counted + timing_.barrier.latency));
      break;
    }
    case Action::ClusterWait:
      warp.hold(warp.block->cluster->barrier_done(), Stall::Barrier);
      warp.held_for = Stall::Barrier;
      break;
    case Action::Fence:
      warp.hold(std::max(now + operation.latency, operation.bypasses_l1 ? warp.stored : warp.served),
                Stall::Membar);
      if (operation.bypasses_l1) load_store_unit_.invalidate();
      break;
    case Action::Sleep:
      warp.hold(now + static_cast<Cycle>(warp.accesses[operation.argument].first_request *
                                         chip_.cycles_per_nanosecond),
                Stall::Sleeping);
      break;
    default: return access_memory(operation, warp, now);
  }
  return now;
}

Cycle Sm::access_memory(const Operation& operation, TimedWarp& warp, Cycle now) {
  static constexpr Access kNoAccess;
  const Access& access = operation.action == Action::Exchange ? kNoAccess : warp.accesses[operation.argument];
  count_cost(access, *warp.tally);
  if (access.target != Target::None) warp.next_access = &access - warp.trace.accesses.data();
  if (access.requests > 0) warp.next_request = access.first_request;
  chip_.requests += access.requests;
  const bool is_constant = operation.action == Action::Constant;
  if (is_constant && !constant_cache_) constant_cache_.emplace(timing_, chip_.crossbar, id_);
  const double cycles = is_constant ? constant_cache_->cycles_of(access)
                                    : timing_.shared.interval * static_cast<double>(schedulers_.size());
  const Transaction transaction{operation,
                                access,
                                std::span(warp.trace.requests).subspan(access.first_request, access.requests),
                                access.target == Target::Local
                                    ? kFirstLocalLine | (id_ * kSlotsPerSm + warp.slot) * kLocalLinesPerWarp
                                    : 0,
                                now,
                                warp.scheduler->dispatch.serve(static_cast<double>(now), cycles)};
  const auto [served, done] =
      is_constant ? constant_cache_->load(transaction) : load_store_unit_.execute(transaction);
  warp.scheduler->hold_place(served);
  warp.served = std::max(warp.served, static_cast<Cycle>(served));
  if (operation.action == Action::Store || operation.action == Action::Atomic)
    warp.stored = std::max(warp.stored, done);
  if (operation.action == Action::AsyncCopy) {
    warp.groups[static_cast<size_t>(Group::Copies)].add(
        done + static_cast<Cycle>(std::max(timing_.async_copy.latency - timing_.l2.latency, 0.0)));
  }
  if (operation.action == Action::Atomic && operation.atomic == AtomicKind::Float &&
      access.target == Target::Shared)
    warp.hold(done, Stall::ShortScoreboard);
  return done;
}

void Sm::resume(TimedWarp& warp, Cycle now) {
  if (warp.engine->live() == 0) return leave(warp, now);
  if (warp.awaited && !warp.is_asleep) {
    warp.is_asleep = true;
    warp.hold(now + kMbarrierPatience, Stall::Sleeping);
    return announce(warp);
  }
  warp.awaited.reset();
  warp.is_asleep = false;

  ResidentCluster& cluster = *warp.block->cluster;
  const device::Progress progress =
      chip_.recorder.record(*warp.engine, warp.trace, now + chip_.skimmed + chip_.clock_offset);
  if (progress >= device::Progress::PollingBlock) cluster.note_poll();
  if (progress == device::Progress::PollingGrid) ++chip_.polls;
  warp.held_until = std::max(warp.held_until, now);
  for (const Event& event : warp.trace.events) handle(event, warp, now);
  const bool was_at_barrier = std::exchange(warp.is_at_barrier, false);
  const bool has_ended = warp.engine->live() == 0;
  if (!has_ended || was_at_barrier) cluster.settle(warp, now);

  warp.steps_taken = warp.next_access = warp.next_request = 0;
  if (warp.trace.steps.empty() && !has_ended && !warp.engine->can_run()) return cluster.wait(warp, now);
  if (was_at_barrier) warp.hold(warp.block->barrier_done, Stall::Barrier);
  if (!warp.trace.steps.empty()) take_step(warp);
  announce(warp);
}

void Sm::handle(const Event& event, TimedWarp& warp, Cycle now) {
  ResidentCluster& cluster = *warp.block->cluster;
  const auto copy = [&] {
    chip_.requests += event.requests;
    return copy_unit_.copy(event, std::span(warp.trace.requests).subspan(event.first_request, event.requests),
                           now);
  };
  switch (event.kind) {
    case Event::Kind::Signal: {
      const bool is_own = device::rank_of(event.mbarrier) == warp.engine->block().rank();
      const double latency = is_own ? timing_.shared.latency : timing_.shared.remote_latency;
      return cluster.signal(event.mbarrier, now, now + static_cast<Cycle>(latency));
    }
    case Event::Kind::SignalByCopies:
      return cluster.signal(event.mbarrier, now, warp.groups[static_cast<size_t>(Group::Copies)].all());
    case Event::Kind::WaitSucceeded: return warp.hold(cluster.signalled(event.mbarrier), Stall::Sleeping);
    case Event::Kind::WaitFailed: warp.awaited = offset_in_block(event.mbarrier); return;
    case Event::Kind::BulkStore:
    case Event::Kind::BulkReduction: return warp.groups[static_cast<size_t>(Group::BulkStores)].add(copy());
    case Event::Kind::BulkLoad:
    case Event::Kind::RemoteStore: {
      const Cycle done = copy();
      if (event.ranks == 0) cluster.signal(event.mbarrier, now, done);
      for (const unsigned rank : device::EachLane(event.ranks))
        cluster.signal(device::in_block(event.mbarrier, rank), now, done);
    }
  }
}

// A warp keeps its place until the load/store unit has taken its accesses.
void Sm::leave(TimedWarp& warp, Cycle now) {
  const Cycle gone = std::max(now, warp.served);
  const auto departure = static_cast<double>(gone + chip_.skimmed);
  usage_.draining += static_cast<double>(gone - now);
  usage_.warps += departure;
  if (--warps_ == 0) usage_.active += departure;
  warp.awaited.reset();
  warp.is_at_barrier = false;
  warp.scheduler->remove(warp);
  free_slots_.push_back(warp.slot);
  warp.block->end = std::max(warp.block->end, gone + chip_.skimmed);
  const bool is_last = warp.block->cluster->leave(warp, now);
  chip_.departures.push_back({gone, warp.block, warp.block->live_warps == 0, is_last});
}

// A warp that sleeps on an mbarrier runs only when no other can.
void Sm::skim(double work, Cycle now) {
  skim_credit_ += work;
  for (size_t idle = 0; skim_credit_ > 0 && warps_ > 0; ++skim_turn_) {
    const std::vector<TimedWarp*>& warps = schedulers_[skim_turn_ % schedulers_.size()].warps();
    const size_t round = schedulers_.size() * (warps_ / schedulers_.size() + 2);
    if (++idle > 4 * round) break;
    if (warps.empty()) continue;
    TimedWarp& warp = *warps[skim_turn_ / schedulers_.size() % warps.size()];
    if (warp.is_waiting || (warp.is_asleep && warp.awaited && idle <= 2 * round)) continue;
    const bool was_asleep = warp.is_asleep && warp.awaited;
    const uint64_t before = chip_.recorder.work;
    warp.next = warp.end;
    warp.trace.clear();
    warp.since = warp.held_until = now;
    resume(warp, now);
    const uint64_t done = chip_.recorder.work - before;
    work_ += done;
    skim_credit_ -= static_cast<double>(done);
    if (done > 0 && !was_asleep) idle = 0;
  }
  skim_credit_ = std::min(skim_credit_, work);
}

}  // namespace heddle::profile::model
