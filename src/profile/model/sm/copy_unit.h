// An SM's tensor memory accelerator, which makes bulk copies a line at a time, past L1.
#pragma once

#include <span>

#include "profile/model/memory/crossbar.h"
#include "profile/model/trace/trace.h"

namespace heddle::profile::model {

class CopyUnit {
 public:
  CopyUnit(const device::Timing& timing, Crossbar& crossbar, unsigned sm)
      : timing_(timing), crossbar_(crossbar), sm_(sm) {}

  // Returns when a load has landed, or a store has been read out of shared memory.
  Cycle copy(const Event& event, std::span<const Request> requests, Cycle now);

 private:
  const device::Timing& timing_;
  Crossbar& crossbar_;
  unsigned sm_;
  Server engine_;
};

}  // namespace heddle::profile::model
