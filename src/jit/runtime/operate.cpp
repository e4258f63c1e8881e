// Runs an operation for generated code, once all the lanes that it needs have come.
#include <functional>

#include "device/warp.h"
#include "jit/kernel.h"
#include "jit/runtime.h"

namespace heddle::jit {
namespace {

using device::LaneMask;

LaneMask members_of(const Call& call, Meeting meeting, unsigned lane) {
  return meeting == Meeting::Warp ? device::kAllLanes
                                  : call.values[call.values.count - 1].get<LaneMask>(lane);
}

bool has_everyone(const Call& call, Meeting meeting) {
  if (meeting == Meeting::None || call.lanes == device::kAllLanes) return true;
  LaneMask awaited = 0;
  for (const unsigned lane : call.each_lane()) awaited |= members_of(call, meeting, lane);
  return (awaited & call.warp.live() & ~call.lanes) == 0;
}

void wait_for_everyone(const Call& call, const Operation& operation) {
  const ptx::Instruction& instruction = call.instruction;
  // Lanes meet at any two instructions with the same qualifiers (manual, section 9.7.9.6).
  const uint64_t kind = std::hash<std::bitset<256>>()(instruction.mnemonic->modifier_set) * 65536 +
                        static_cast<uint64_t>(instruction.opcode) * 256 +
                        static_cast<uint64_t>(instruction.type());
  call.split.meeting = std::make_shared<device::Meeting>(
      kind, call.values,
      [&instruction, &routine = CompiledRoutine::of(call.split), index = call.split.instruction](
          device::Split& split, LaneMask lanes, const device::Operands& values) {
        routine.run(index, {instruction, *split.warp, split, lanes, values});
      });
  for (const unsigned lane : call.each_lane())
    call.split.meeting->members[lane] = members_of(call, operation.meeting, lane);
}

}  // namespace

bool heddle_operate(device::SplitState* state, const OperationSite* site, LaneMask lanes, std::byte* frame,
                    std::byte* scratch) {
  if (lanes == 0) return false;
  auto& split = static_cast<device::Split&>(*state);
  split.instruction = site->instruction;
  const CompiledRoutine& routine = CompiledRoutine::of(split);
  const Operation& operation = routine.operations[site->instruction];
  const device::Operands values{reinterpret_cast<const device::ValueSlot*>(site + 1), site->values, frame,
                                scratch};
  const Call call{routine.function.body[site->instruction], *split.warp, split, lanes, values};
  if (site->is_finish != 0) {
    operation.finish(call);
    return false;
  }
  if (!has_everyone(call, operation.meeting)) {
    wait_for_everyone(call, operation);
    return true;
  }
  routine.run(site->instruction, call);
  return operation.effect == Effect::Suspends;
}

}  // namespace heddle::jit
