// The device side of the checker: it instruments kernels, and watches their launches.
#pragma once

#include <memory>

#include "check/activity.h"
#include "check/findings.h"
#include "check/shadow/memory.h"
#include "device/launch.h"
#include "jit/instrumenter.h"

namespace heddle::check {

// It is thread-safe, and must outlive the launches.
class Kernels {
 public:
  Kernels(Memory& memory, Findings& findings);
  ~Kernels();

  jit::Instrumenter& instrumenter();
  // For a launch of a kernel that was compiled with that.
  std::shared_ptr<device::LaunchObserver> observe(const device::Launch& launch, ActivityPointer activity);

  // Whether such a fault always comes with a finding, which says more than the engine can.
  static bool explains(device::FaultKind fault);

  // Of what kernels took with malloc.
  void report_leaks();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::check
