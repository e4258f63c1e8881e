#include "check/kernel/watch.h"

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

const ptx::Instruction& instruction_at(const device::Split& split, uint32_t instruction) {
  return jit::CompiledRoutine::of(split).function.body[instruction];
}

}  // namespace heddle::check
