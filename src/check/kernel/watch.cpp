#include "check/kernel/watch.h"

#include <algorithm>

#include "jit/kernel.h"

namespace heddle::check {

bool Watch::start(device::Cluster& next, const Serials& of_launch) {
  cluster = &next;
  if (serials.actor == of_launch.actor) return false;
  const auto* started = static_cast<const CheckedLaunch*>(of_launch.actor.get());
  if (launch == nullptr || launch->kernel != started->kernel) {
    recent_places_ = {};
    tallies_.clear();
  }
  serials = of_launch;
  launch = started;
  return true;
}

// In a library's kernel, the launch may be the only line of the user's.
report::Finding Watch::with_launch(report::Finding finding) const {
  if (kernel().is_of_library && std::ranges::count(finding.places, "launched", &report::Place::role) == 0)
    finding.places.emplace_back(activity().place("launched")).is_at_fault = false;
  return finding;
}

const ptx::Instruction& instruction_at(const device::Split& split, uint32_t instruction) {
  return jit::CompiledRoutine::of(split).function.body[instruction];
}

}  // namespace heddle::check
