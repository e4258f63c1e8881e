// What a warp has done since the model last resumed it, and has yet to be timed.
#pragma once

#include <cstdint>
#include <vector>

#include "device/geometry.h"
#include "profile/model/machine/code.h"
#include "profile/model/memory/request.h"

namespace heddle::profile::model {

struct Tally;

// One run through a segment.
struct Step {
  Tally* tally = nullptr;  // of its function
  uint32_t segment = 0;
  device::LaneMask lanes = 0;
  uint32_t first_access = 0;
};

enum class Target : uint8_t { None, Global, Local, Shared, RemoteShared, Constant };

struct Access {
  uint32_t first_request = 0;    // or the nanoseconds of a sleep
  Target target = Target::None;  // None if no lane made it
  uint8_t requests = 0;
  uint8_t wavefronts = 0;
  uint8_t actual = 0;  // sectors, or the wavefronts of shared memory
  uint8_t ideal = 0;
};

// What happened at the very start of the trace, where the warp had paused.
struct Event {
  enum class Kind : uint8_t {
    Signal,          // an arrival at an mbarrier, or a change to its count of bytes
    SignalByCopies,  // an arrival once the warp's cp.async have landed
    WaitSucceeded,
    WaitFailed,
    BulkLoad,
    BulkStore,
    BulkReduction,
    RemoteStore,
  };

  Kind kind = Kind::Signal;
  bool is_tensor = false;
  uint16_t ranks = 0;     // of the blocks that a multicast signals
  uint32_t mbarrier = 0;  // its shared address
  uint32_t bytes = 0;
  uint32_t first_request = 0;
  uint32_t requests = 0;
};

struct Trace {
  std::vector<Step> steps;
  std::vector<Access> accesses;
  std::vector<Request> requests;  // local lines count from the start of the warp's own
  std::vector<Event> events;

  void clear() {
    steps.clear();
    accesses.clear();
    requests.clear();
    events.clear();
  }
};

}  // namespace heddle::profile::model
