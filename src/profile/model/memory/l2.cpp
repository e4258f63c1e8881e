#include "profile/model/memory/l2.h"

#include <numeric>

namespace heddle::profile::model {
namespace {

// 4 KiB lie in eight slices of one partition, with each pair of lines together.
constexpr unsigned kChunkLines = 32;
constexpr unsigned kChunkSlices = 8;

void book(Server& server, double cycles, L2::Trip& trip) {
  trip.start = std::max(trip.start, server.serve(trip.turn, cycles));
}

}  // namespace

SectorCache L2::make_contents(const device::Timing& timing) {
  const uint64_t sets = timing.l2.size / timing.l2.slices / kLineBytes / SectorCache::kWays;
  return SectorCache(std::max<uint64_t>(sets, 1) * timing.l2.slices);
}

L2::L2(const device::Timing& timing, SectorCache& contents, double dram_bytes_per_cycle)
    : timing_(timing),
      contents_(contents),
      dram_(timing, dram_bytes_per_cycle),
      slices_(timing.l2.slices),
      partitions_(std::gcd(timing.l2.partitions, timing.l2.slices)),
      round_chunks_(std::max(timing.l2.slices / kChunkSlices, 1U)),
      slice_sets_(contents.sets() / timing.l2.slices),
      tag_cycles_(timing.l2.slices / timing.l2.scattered_reads_per_cycle),
      sector_cycles_(timing.l2.slices * kSectorBytes / timing.l2.read_bytes_per_cycle),
      flit_cycles_(timing.l2.slices * kSectorBytes / timing.l2.write_bytes_per_cycle),
      mask_cycles_(std::max(timing.l2.slices / timing.l2.scattered_writes_per_cycle - flit_cycles_, 0.0)),
      hop_(std::max(timing.l2.far_latency - timing.l2.latency, 0.0)) {}

// Chunks that follow one another go to different slices, until a round of them has used all.
L2::Route L2::route(Line line, unsigned partition) const {
  const unsigned slices = slices_.size() / partitions_;
  const uint32_t chunk = line / kChunkLines;
  const uint32_t turn = chunk + scramble(chunk / round_chunks_, 1U << 16);
  const unsigned within = ((line >> 2 & 6) ^ (line >> 1 & 1) ^ scramble(chunk) >> 8) % kChunkSlices;
  const unsigned place = (turn / partitions_ * kChunkSlices + within) % slices;
  return {partition % partitions_ * slices + place, turn % partitions_ * slices + place};
}

// A slice has four lines of one chunk from each partition in a round, and they take its sets in turn. So an
// array that fits in L2 does not evict itself.
uint32_t L2::set_of(unsigned slice, Line line) const {
  constexpr unsigned kSliceLines = kChunkLines / kChunkSlices;
  const uint32_t chunk = line / kChunkLines;
  const uint32_t round = chunk / round_chunks_;
  const uint32_t within = ((line & 1) ^ (line >> 1 & 2) ^ scramble(chunk) >> 16) % kSliceLines;
  return slice * slice_sets_ +
         SectorCache::spread((round * partitions_ + chunk % partitions_) * kSliceLines + within, slice_sets_);
}

// A sector that was written only in part must be read before it can be written back.
SectorCache::Entry& L2::look_up(unsigned slice, Line line, Trip& trip) {
  book(slices_[slice].tags, tag_cycles_, trip);
  SectorCache::Victim victim;
  SectorCache::Entry& entry = contents_.access(set_of(slice, line), line, victim);
  if (victim.entry.dirty == 0) return entry;
  if (const Sectors partial = victim.entry.dirty & ~victim.entry.valid; partial != 0)
    dram_.read(slice, victim.line, partial, trip.turn);
  trip.start = std::max(trip.start, dram_.write(slice, victim.line, victim.entry.dirty, trip.turn));
  return entry;
}

// A request may have been booked long before it leaves its SM. Others that want its sectors meanwhile would
// have fetched them themselves, so they wait only for the channel.
L2::Arrival L2::fetch(unsigned home, Line line, Sectors wanted, SectorCache::Entry& entry, const Trip& trip) {
  const auto now = static_cast<Cycle>(trip.turn);
  sectors += count(wanted);
  hits += count(wanted & entry.valid);
  double latency = timing_.l2.latency;
  if (const Sectors missing = wanted & ~entry.valid; missing != 0) {
    const Sectors atoms = dram_.whole_atoms(missing) & ~entry.valid;
    const double start = dram_.read(home, line, atoms, trip.turn);
    latency =
        timing_.dram.latency + static_cast<double>(dram_.refresh_delay(line, static_cast<Cycle>(start)));
    entry.fill(atoms, now, static_cast<Cycle>(start + latency));
  }
  const Cycle ready = entry.ready(wanted, now);
  return {ready, std::max(static_cast<Cycle>(trip.start + latency), ready)};
}

Cycle L2::read(const Request& request, Trip trip) {
  const auto [near, home] = route(request.line, trip.partition);
  book(slices_[near].port, std::min(flit_cycles_, tag_cycles_), trip);
  book(slices_[near].data, count(request.sectors) * sector_cycles_, trip);
  SectorCache::Entry& copy = look_up(near, request.line, trip);
  if (near == home) return fetch(home, request.line, request.sectors, copy, trip).own;

  const auto now = static_cast<Cycle>(trip.turn);
  sectors += count(request.sectors);
  hits += count(request.sectors & copy.valid);
  if (const Sectors missing = request.sectors & ~copy.valid; missing != 0) {
    const Sectors atoms = dram_.whole_atoms(missing) & ~copy.valid;
    SectorCache::Entry& original = look_up(home, request.line, trip);
    const Arrival arrival = fetch(home, request.line, atoms, original, trip);
    copy.fill(atoms, now, arrival.for_others + static_cast<Cycle>(hop_));
    return arrival.own + static_cast<Cycle>(hop_);
  }
  return std::max(static_cast<Cycle>(trip.start + timing_.l2.latency), copy.ready(request.sectors, now));
}

// Nsight Compute counts every write as a hit.
void L2::write(const Request& request, Trip& trip) {
  const auto [near, home] = route(request.line, trip.partition);
  const unsigned written = count(request.sectors) * (near == home ? 1 : 2);
  sectors += written;
  hits += written;
  book(slices_[near].port, count(request.sectors) * flit_cycles_ + (request.is_partial() ? mask_cycles_ : 0),
       trip);
  if (near != home) look_up(near, request.line, trip).valid |= request.is_partial() ? 0 : request.sectors;
  SectorCache::Entry& entry = look_up(home, request.line, trip);
  entry.dirty |= request.sectors;
  if (!request.is_partial()) {
    entry.valid |= request.sectors;
  } else if ((request.sectors & ~entry.valid) != 0) {
    const unsigned bytes = entry.written + request.bytes;
    const bool is_whole = bytes >= count(entry.dirty & ~entry.valid) * kSectorBytes;
    entry.written = is_whole ? 0 : bytes;
    if (is_whole) entry.valid |= entry.dirty;
  }
}

// Lanes that share an address go in requests of their own, one after another. A slice works in order, so
// all that comes after an atomic waits for it.
Cycle L2::atomic(const Request& request, bool is_float, Trip& trip) {
  const auto [near, home] = route(request.line, trip.partition);
  const unsigned touched = std::min<unsigned>(request.rounds * count(request.sectors), request.lanes);
  const unsigned forwarded = near == home ? 0 : touched;
  sectors += forwarded + touched - count(request.sectors);
  hits += forwarded + touched - count(request.sectors);
  book(slices_[near].port, flits_of_atomic(request) * std::min(flit_cycles_, tag_cycles_), trip);
  if (near != home) book(slices_[near].tags, request.rounds * tag_cycles_, trip);
  Slice& slice = slices_[home];
  book(slice.tags, (request.rounds - 1) * tag_cycles_, trip);
  book(slice.atomics, touched * timing_.l2.atomic_line_interval / kLineSectors, trip);
  const unsigned sector = request.line * kLineSectors + std::countr_zero(request.sectors);
  Server& address = slice.addresses[scramble(sector, slice.addresses.size())];
  book(address,
       request.rounds * (is_float ? timing_.l2.atomic_lane_interval : timing_.l2.atomic_address_interval),
       trip);
  SectorCache::Entry& entry = look_up(home, request.line, trip);
  slice.tags.block_until(std::max(address.free(), slice.atomics.free()));
  entry.dirty |= request.sectors;
  const double extra = std::max(timing_.l2.atomic_latency - timing_.l2.latency - hop_ / 2, 0.0);
  return fetch(home, request.line, request.sectors, entry, trip).own +
         static_cast<Cycle>(extra + (near == home ? 0 : hop_));
}

void L2::prefetch(Line line, unsigned partition) const {
  const auto [near, home] = route(line, partition);
  contents_.prefetch(set_of(near, line));
  if (near != home) contents_.prefetch(set_of(home, line));
}

void L2::preload(Line line) {
  SectorCache::Victim victim;
  contents_.access(set_of(route(line, 0).home, line), line, victim).valid = (1U << kLineSectors) - 1;
}

double L2::busy() const {
  double most = 0;
  for (const Server Slice::* part : {&Slice::port, &Slice::tags, &Slice::data}) {
    double sum = 0;
    for (const Slice& slice : slices_) sum += (slice.*part).busy();
    most = std::max(most, sum / static_cast<double>(slices_.size()));
  }
  return most;
}

double L2::atomics_busy() const {
  double most = 0;
  for (const Slice& slice : slices_) {
    most = std::max(most, slice.atomics.busy());
    for (const Server& address : slice.addresses) most = std::max(most, address.busy());
  }
  return most;
}

}  // namespace heddle::profile::model
