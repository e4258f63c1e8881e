#include "profile/model/sm/load_store_unit.h"

namespace heddle::profile::model {
namespace {

// A load, and a compare-and-swap that reads and writes.
constexpr double kWavefrontsOfSwapLoop = 3;

}  // namespace

LoadStoreUnit::LoadStoreUnit(const device::Timing& timing, Crossbar& crossbar, unsigned sm, unsigned l1_bytes)
    : timing_(timing),
      crossbar_(crossbar),
      sm_(sm),
      l1_(std::max(l1_bytes / kLineBytes / SectorCache::kWays, 1U)),
      misses_(std::max(static_cast<size_t>(timing.l1.sectors_in_flight), size_t{1})) {}

Completion LoadStoreUnit::execute(const Transaction& transaction) {
  const Action action = transaction.operation.action;
  const Target target = transaction.access.target;
  if (target == Target::None && action != Action::Exchange) return {transaction.dispatched, transaction.now};
  if (target != Target::Global && target != Target::Local) return in_shared(transaction);
  for (const Request& request : transaction.requests) {
    const Line line = transaction.first_line + request.line;
    l1_.prefetch(SectorCache::spread(line, l1_.sets()));
    if (action != Action::Load || 2 * hits < sectors) crossbar_.prefetch(line, sm_);
  }
  switch (action) {
    case Action::Store:
    case Action::Atomic: return write(transaction);
    case Action::Texture: {
      filters_.serve(static_cast<double>(transaction.now), timing_.texture.interval);
      return load(transaction, std::max(look_up(transaction), filters_.free()), timing_.texture.latency);
    }
    default: return load(transaction, look_up(transaction), timing_.l1.latency);
  }
}

// Each wavefront after the first adds two cycles to the latency, though it holds the banks for one.
Completion LoadStoreUnit::in_shared(const Transaction& transaction) {
  const Operation& operation = transaction.operation;
  const double wavefronts = std::max<uint8_t>(transaction.access.wavefronts, 1);
  const auto& shared = timing_.shared;
  double cycles = std::max(wavefronts * shared.wavefront_interval, shared.interval);
  double latency = operation.latency + wavefronts - 2;
  if (operation.action == Action::Atomic && operation.atomic == AtomicKind::Integer) {
    cycles = shared.atomic_interval + (wavefronts - 1) * shared.atomic_conflict_interval;
  } else if (operation.action == Action::Atomic && operation.atomic == AtomicKind::Float) {
    cycles *= kWavefrontsOfSwapLoop;
    latency += shared.latency + (wavefronts - 1) * shared.atomic_latency;
  }
  double served =
      std::max(transaction.dispatched, banks_.serve(static_cast<double>(transaction.now), cycles)) + cycles;
  if (transaction.access.target == Target::RemoteShared) {
    served = crossbar_.exchange(transaction.access.ideal * kLineBytes, {sm_, transaction.now, served});
    latency = shared.remote_latency;
  }
  return {served, static_cast<Cycle>(served + std::max(latency, 0.0))};
}

// Returns when the last wavefront starts.
double LoadStoreUnit::look_up(const Transaction& transaction) {
  const auto now = static_cast<double>(transaction.now);
  const double tags =
      std::max(transaction.access.requests * timing_.l1.line_interval, timing_.l1.request_interval);
  const double banks = transaction.access.wavefronts * (kLineBytes / timing_.l1.bytes_per_cycle);
  tags_.serve(now, tags);
  banks_.serve(now, banks);
  return std::max({transaction.dispatched + std::max(tags, banks), tags_.free(), banks_.free()}) - 1;
}

// A line cannot be replaced while its fill is on the way, and the unit waits for that.
SectorCache::Entry& LoadStoreUnit::entry_for(const Request& request, Cycle now, double& served) {
  SectorCache::Victim victim;
  SectorCache::Entry& entry = l1_.access(request.line, victim);
  hits += count(request.sectors & entry.valid);
  if (const auto free = static_cast<double>(victim.entry.ready(victim.entry.pending, now)); free > served) {
    served = free;
    tags_.block_until(free);
  }
  return entry;
}

// So does a miss, when as many sectors are on their way as the unit can keep track of.
Cycle LoadStoreUnit::fetch(const Request& request, Cycle now, double& served) {
  if (misses_.next_place() > served) tags_.block_until(served = misses_.next_place());
  const Cycle filled = crossbar_.read(request, {sm_, now, served});
  for (unsigned left = count(request.sectors); left > 0; --left) misses_.take(static_cast<double>(filled));
  return filled;
}

Completion LoadStoreUnit::load(const Transaction& transaction, double served, double latency) {
  const Cycle now = transaction.now;
  sectors += transaction.access.actual;
  Cycle filled = now;
  for (Request request : transaction.requests) {
    request.line += transaction.first_line;
    if (transaction.operation.bypasses_l1) {
      filled = std::max(filled, fetch(request, now, served));
      continue;
    }
    SectorCache::Entry& entry = entry_for(request, now, served);
    const Sectors wanted = request.sectors;
    request.sectors &= ~entry.valid;
    if (request.sectors != 0) entry.fill(request.sectors, now, fetch(request, now, served));
    filled = std::max(filled, entry.ready(wanted, now));
  }
  const double done = std::max(served + timing_.l1.latency, static_cast<double>(filled));
  return {served, static_cast<Cycle>(done + std::max(latency - timing_.l1.latency, 0.0))};
}

Completion LoadStoreUnit::write(const Transaction& transaction) {
  const Operation& operation = transaction.operation;
  Completion completion{look_up(transaction), transaction.now};
  sectors += transaction.access.actual;
  for (Request request : transaction.requests) {
    request.line += transaction.first_line;
    if (operation.action == Action::Store)
      entry_for(request, transaction.now, completion.served).valid |= request.sectors;
    completion.served = std::max(completion.served, writes_.next_place());
    const Crossbar::Sender sender{sm_, transaction.now, completion.served};
    const Crossbar::Receipt receipt =
        operation.action == Action::Store
            ? crossbar_.write(request, sender)
            : crossbar_.atomic(request, operation.atomic == AtomicKind::Float, sender);
    writes_.take(receipt.accepted);
    completion.done = std::max(completion.done, receipt.answered);
  }
  tags_.block_until(completion.served);
  return completion;
}

}  // namespace heddle::profile::model
