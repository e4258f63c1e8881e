#include "profile/timeline/links.h"

#include <cuda.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heddle::profile {
namespace {

// The sizes at which the two pageable rates are measured.
constexpr double kShortBytes = 1 << 20;
constexpr double kLongBytes = 64 << 20;

// The driver sends a pageable source up to this size along with the command.
constexpr uint64_t kLargestInlineCopy = 64 << 10;

bool is_gpu(Location location) { return location >= 0; }

// The host copies pageable bytes through a pinned buffer. A longer copy is slower where it outgrows the
// host's caches, and faster where only its first part fails to overlap with the link.
double staging_gbps(double bytes, double short_gbps, double long_gbps) {
  bytes = std::clamp(bytes, kShortBytes, kLongBytes);
  const double between = (bytes - kShortBytes) / (kLongBytes - kShortBytes);
  if (short_gbps > long_gbps) return std::lerp(short_gbps, long_gbps, between);
  return bytes / std::lerp(kShortBytes / short_gbps, kLongBytes / long_gbps, between);
}

}  // namespace

bool Transfer::is_staged() const { return is_pageable() && (bytes > kLargestInlineCopy || !is_gpu(to)); }

std::string Transfer::direction() const {
  if (is_gpu(from) && is_gpu(to)) return from == to ? "within the device" : "between devices";
  return std::string(is_gpu(from) ? "device" : "host") + " to " + (is_gpu(to) ? "device" : "host");
}

Links::Links(const device::Spec& spec, std::span<Card> cards)
    : timing_(*spec.timing),
      front_end_(timing_),
      cards_(cards),
      engine_share_(1.0 / std::max(spec.attributes.at(CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT), 1)) {}

Booking Links::copy(double ready, const Transfer& transfer) {
  if (!is_gpu(transfer.from) && !is_gpu(transfer.to))  // the host's own copy is what bounds a pageable one
    return {{ready, ready + transfer.bytes / timing_.pcie.pageable_to_device.gbps}};
  if (transfer.from == transfer.to)
    return within_device(ready, cards_[transfer.to], transfer.bytes, timing_.copy_engine.copy);
  return transfer.is_staged() ? pageable(ready, transfer) : queued(ready, transfer, fastest(transfer));
}

Booking Links::fill(double ready, Location where, uint64_t bytes) {
  return within_device(ready, cards_[where], bytes, timing_.copy_engine.set);
}

Booking Links::migrate(double ready, const Transfer& transfer, bool by_faults) {
  const auto& managed = timing_.managed;
  const device::LinkTiming& link = is_gpu(transfer.to)
                                       ? (by_faults ? managed.fault_to_device : managed.prefetch_to_device)
                                       : (by_faults ? managed.fault_to_host : managed.prefetch_to_host);
  return {cross(ready, transfer, link.latency_ns, link.gbps)};
}

Booking Links::within_device(double ready, Card& card, uint64_t bytes, const device::LinkTiming& link) {
  const double interval = timing_.launch.interval_ns;
  const Interval body = book(ready + interval, bytes / link.gbps, {{&card.dram, 1}});
  return {{body.start - interval, body.end},
          front_end_.drain(link.latency_ns, timing_.api.copy_ns, interval)};
}

Booking Links::pageable(double ready, const Transfer& transfer) {
  const auto& pcie = timing_.pcie;
  const bool is_upload = is_gpu(transfer.to);
  const device::LinkTiming& link = is_upload ? pcie.pageable_to_device : pcie.pageable_to_host;
  const double gbps = staging_gbps(
      transfer.bytes, is_upload ? pcie.cached_to_device_gbps : pcie.cached_to_host_gbps, link.gbps);
  const double latency = link.latency_ns - timing_.api.copy_ns - 2 * front_end_.crossing();
  return {cross(ready, transfer, std::max(latency, pcie.interval_ns), gbps)};
}

Booking Links::queued(double ready, const Transfer& transfer, const device::LinkTiming& link) {
  const double interval =
      std::min(timing_.pcie.interval_ns, front_end_.drain(link.latency_ns, timing_.api.copy_ns, 0));
  return {cross(ready, transfer, interval, link.gbps),
          front_end_.drain(link.latency_ns, timing_.api.copy_ns, interval)};
}

const device::LinkTiming& Links::fastest(const Transfer& transfer) const {
  if (is_gpu(transfer.from) && is_gpu(transfer.to) && timing_.nvlink.gbps > 0) return timing_.nvlink;
  return is_gpu(transfer.from) ? timing_.pcie.pinned_to_host : timing_.pcie.pinned_to_device;
}

Interval Links::cross(double ready, const Transfer& transfer, double latency, double gbps) {
  const double length = latency + transfer.bytes / gbps;
  const device::LinkTiming& link = fastest(transfer);
  const double share = gbps / link.gbps;
  if (!is_gpu(transfer.from) || !is_gpu(transfer.to)) {
    // An earlier booking cannot be slowed, so this leaves the duplex rate beside a copy at full speed.
    const auto& pcie = timing_.pcie;
    const double duplex =
        gbps / (pcie.duplex_gbps + std::midpoint(pcie.pinned_to_device.gbps, pcie.pinned_to_host.gbps));
    Card& card = cards_[std::max(transfer.from, transfer.to)];
    return book(ready, length,
                {{is_gpu(transfer.to) ? &card.pcie_in : &card.pcie_out, share},
                 {&card.pcie_duplex, duplex},
                 {&card.copy_engines, engine_share_ * share}});
  }
  Card& from = cards_[transfer.from];
  Card& to = cards_[transfer.to];
  const bool is_nvlink = &link == &timing_.nvlink;
  return book(ready, length,
              {{is_nvlink ? &from.nvlink_out : &from.pcie_out, share},
               {is_nvlink ? &to.nvlink_in : &to.pcie_in, share},
               {&from.copy_engines, engine_share_ * share}});
}

}  // namespace heddle::profile
