// Copies, fills and migrations: the copy engines, PCIe and NVLink.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "device/spec.h"
#include "device/timing.h"
#include "profile/timeline/card.h"
#include "profile/timeline/front_end.h"

namespace heddle::profile {

// Where bytes are: a GPU's ordinal, or one of these.
using Location = int;
inline constexpr Location kPinned = -1;
inline constexpr Location kPageable = -2;

struct Transfer {
  Location from = kPinned;
  Location to = kPinned;
  uint64_t bytes = 0;

  [[nodiscard]] bool is_pageable() const { return from == kPageable || to == kPageable; }
  // Whether the calling thread takes part, and so is held until the end.
  [[nodiscard]] bool is_staged() const;
  // "host to device".
  [[nodiscard]] std::string direction() const;
};

class Links {
 public:
  // Both outlive it.
  Links(const device::Spec& spec, std::span<Card> cards);

  Booking copy(double ready, const Transfer& transfer);
  Booking fill(double ready, Location where, uint64_t bytes);
  // Of managed memory, by page faults or else by a prefetch.
  Booking migrate(double ready, const Transfer& transfer, bool by_faults);

 private:
  Booking within_device(double ready, Card& card, uint64_t bytes, const device::LinkTiming& link);
  Booking pageable(double ready, const Transfer& transfer);
  Booking queued(double ready, const Transfer& transfer, const device::LinkTiming& link);
  // Books the links between the two ends, for a transfer that goes at `gbps` once `latency` has passed.
  Interval cross(double ready, const Transfer& transfer, double latency, double gbps);
  [[nodiscard]] const device::LinkTiming& fastest(const Transfer& transfer) const;

  const device::Timing& timing_;
  FrontEnd front_end_;
  std::span<Card> cards_;
  double engine_share_;
};

}  // namespace heddle::profile
