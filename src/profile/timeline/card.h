// The parts of one GPU that concurrent work competes for.
#pragma once

#include "profile/timeline/calendar.h"

namespace heddle::profile {

struct Card {
  Calendar block_slots;
  Calendar sm_throughput;
  Calendar dram;
  Calendar copy_engines;
  Calendar pcie_in;
  Calendar pcie_out;
  Calendar pcie_duplex;  // both ways together carry less than twice what one does
  Calendar nvlink_in;
  Calendar nvlink_out;
};

// When a piece of work holds its stream. An event or the host learns of its end `drain`
// later.
struct Booking : Interval {
  double drain = 0;
};

}  // namespace heddle::profile
