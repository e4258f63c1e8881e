// A scheduling policy that runs blocks, warps and streams in an order that a seed decides. To keep the host's
// timing out of that order, work runs only while the host waits for it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "device/launch.h"

namespace heddle::device {

class Surroundings;

inline constexpr const char* kShuffleVariable = "HEDDLE_SHUFFLE";

// Throws Error, with the name of the variable or option, unless it is a whole number.
uint64_t parse_seed(const std::string& name, const std::string& text);

// All of it is thread-safe.
class PacedScheduler : public Scheduler {
 public:
  // Work runs from the first of these until the flag is set, and has stopped when the second returns.
  virtual void host_waits(const std::atomic<bool>& until) = 0;
  virtual void host_resumes(const std::atomic<bool>& until) = 0;
  // Runs a little of it.
  virtual void host_polls() = 0;

  // A host that makes no call for a long time may be waiting in some other way, so work then runs by itself.
  // It does so much sooner once the host can see work's effects, in memory or through a host function.
  virtual void count_calls(int change) = 0;
  virtual void host_can_watch() = 0;
  // Work stands still while a host function runs, unless that takes long.
  virtual void count_host_functions(int change) = 0;
};

std::unique_ptr<PacedScheduler> make_shuffler(uint64_t seed,
                                              std::unique_ptr<Surroundings> (*make_surroundings)());

// For the warp that a shuffler is running: whether it should let others go first.
bool should_pause();

}  // namespace heddle::device
