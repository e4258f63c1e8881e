#include "profile/model/memory/crossbar.h"

#include "profile/model/memory/address_map.h"

namespace heddle::profile::model {

Crossbar::Crossbar(const device::Spec& spec, SectorCache& l2_contents, double cycles_per_nanosecond,
                   bool is_cold)
    : timing_(*spec.timing),
      cycles_per_nanosecond_(cycles_per_nanosecond),
      is_cold_(is_cold),
      l2_(timing_, l2_contents, device::peak_dram_gbps(spec) / cycles_per_nanosecond),
      ports_(spec.sm_count),
      gpcs_(timing_.gpc.count),
      coalescers_(timing_.gpc.count),
      in_cycles_(kSectorBytes / timing_.crossbar.read_bytes_per_cycle),
      out_cycles_(kSectorBytes / timing_.crossbar.write_bytes_per_cycle),
      gpc_cycles_(kSectorBytes / timing_.crossbar.gpc_bytes_per_cycle) {
  for (unsigned sm = 0; sm < ports_.size(); ++sm) ports_[sm].gpc = gpc_of(sm, timing_);
}

// A walk of the page table is one more read of DRAM.
L2::Trip Crossbar::set_out(const Request& request, const Sender& sender, double out_cycles) {
  Port& port = ports_[sender.sm];
  double start = std::max(sender.leaves, port.out.serve(static_cast<double>(sender.now), out_cycles));
  if (is_cold_ && request.line < kFirstHostLine) {
    const size_t page = request.line / AddressMap::kPageLines;
    if (page >= translated_.size()) translated_.resize(page + 1);
    if (translated_[page] == 0)
      translated_[page] = start + std::max(timing_.dram.latency - timing_.l2.latency, 1.0);
    start = std::max(start, translated_[page]);
  }
  return {turn_, start, port.gpc};
}

Cycle Crossbar::over_pcie(Server& link, const device::LinkTiming& timing, const Request& request,
                          L2::Trip& trip) const {
  // The header of a short packet is as long as its data.
  const unsigned bytes = std::max(count(request.sectors), kLineSectors / 2) * kSectorBytes;
  trip.start = std::max(trip.start, link.serve(turn_, bytes / timing.gbps * cycles_per_nanosecond_));
  // A small copy makes two round trips: for its command, and for its data.
  return static_cast<Cycle>(trip.start + timing_.pcie.interval_ns / 2 * cycles_per_nanosecond_);
}

Cycle Crossbar::read(const Request& request, const Sender& sender) {
  L2::Trip trip = set_out(request, sender, timing_.crossbar.read_request_interval);
  Port& port = ports_[sender.sm];
  const unsigned sectors = count(request.sectors);
  traffic_.to_sms += sectors;
  trip.start = std::max(trip.start, port.in.serve(static_cast<double>(sender.now), sectors * in_cycles_));
  if (is_in_host(request.line)) {
    traffic_.host_reads += sectors;
    return over_pcie(from_host_, timing_.pcie.pinned_to_device, request, trip);
  }
  std::unique_ptr<RequestCoalescer>& coalescer = coalescers_[port.gpc];
  if (coalescer == nullptr) coalescer = std::make_unique<RequestCoalescer>();
  const auto soonest = static_cast<Cycle>(trip.start + timing_.l2.latency);
  if (const std::optional<Cycle> shared = coalescer->join(request, sender.now))
    return std::clamp(*shared, soonest, soonest + static_cast<Cycle>(2 * timing_.dram.latency));
  trip.start = std::max(trip.start, gpcs_[port.gpc].serve(turn_, sectors * gpc_cycles_));
  const Cycle answered = l2_.read(request, trip);
  coalescer->open(request, answered - static_cast<Cycle>(timing_.l2.latency / 2), answered);
  return answered;
}

// A write of part of a sector carries a mask of its bytes.
Crossbar::Receipt Crossbar::write(const Request& request, const Sender& sender) {
  const unsigned sectors = count(request.sectors);
  const double mask =
      request.is_partial() ? std::max(timing_.crossbar.write_request_interval - out_cycles_, 0.0) : 0;
  L2::Trip trip = set_out(request, sender, sectors * out_cycles_ + mask);
  traffic_.from_sms += sectors;
  if (is_in_host(request.line)) {
    traffic_.host_writes += sectors;
    over_pcie(to_host_, timing_.pcie.pinned_to_host, request, trip);
  } else {
    l2_.write(request, trip);
  }
  const auto answered = static_cast<Cycle>(trip.start + timing_.l2.latency);
  drained_ = std::max(drained_, answered);
  return {trip.start, answered};
}

Crossbar::Receipt Crossbar::atomic(const Request& request, bool is_float, const Sender& sender) {
  L2::Trip trip = set_out(request, sender, flits_of_atomic(request) * out_cycles_);
  traffic_.from_sms += count(request.sectors);
  const Cycle answered = is_in_host(request.line)
                             ? over_pcie(to_host_, timing_.pcie.pinned_to_host, request, trip)
                             : l2_.atomic(request, is_float, trip);
  drained_ = std::max(drained_, answered);
  return {trip.start, answered};
}

double Crossbar::exchange(unsigned bytes, const Sender& sender) {
  const double cycles = static_cast<double>(bytes) / kSectorBytes * out_cycles_;
  return std::max(sender.leaves, ports_[sender.sm].out.serve(static_cast<double>(sender.now), cycles));
}

double Crossbar::busy() const {
  double in = 0;
  double out = 0;
  double links = 0;
  for (const Port& port : ports_) {
    in += port.in.busy();
    out += port.out.busy();
  }
  for (const Server& gpc : gpcs_) links += gpc.busy();
  return std::max(std::max(in, out) / static_cast<double>(ports_.size()),
                  links / static_cast<double>(gpcs_.size()));
}

}  // namespace heddle::profile::model
