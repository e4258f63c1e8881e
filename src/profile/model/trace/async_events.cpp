#include "profile/model/trace/async_events.h"

#include "jit/ops/bulk_copy.h"
#include "jit/ops/reduction.h"

namespace heddle::profile::model {
namespace {

using device::Address;
using Kind = Event::Kind;
using ptx::Modifier;
using ptx::Opcode;

uint32_t shared_address(const jit::Call& call, size_t operand, unsigned lane) {
  return call.operand(operand).get<uint32_t>(lane);
}

Event load_event(const jit::Call& call, unsigned lane, size_t mbarrier, size_t mask) {
  return {.kind = Kind::BulkLoad,
          .ranks = call.instruction.has(Modifier::Multicast) ? call.operand(mask).get<uint16_t>(lane)
                                                             : uint16_t{0},
          .mbarrier = shared_address(call, mbarrier, lane)};
}

Event store_event(const jit::Call& call) {
  return {.kind = jit::combine_of(call.instruction) ? Kind::BulkReduction : Kind::BulkStore};
}

void note_tensor_copy(const jit::Call& call, unsigned lane, Recorder& recorder) {
  const bool is_store = call.instruction.space() == ptx::Space::Global;
  const device::TensorCopy copy = jit::read_tensor_copy(call, lane, is_store);
  Event event = is_store ? store_event(call) : load_event(call, lane, 2, copy.is_im2col ? 4 : 3);
  event.is_tensor = true;
  recorder.note(event);
  if (recorder.is_skimming) return;
  std::ignore = copy.plan(0, [&](Address address, uint32_t bytes) {
    recorder.add_to_copy(address, bytes);
    return nullptr;
  });
}

void note_copy(const jit::Call& call, unsigned lane, Recorder& recorder) {
  const ptx::Instruction& instruction = call.instruction;
  if (instruction.opcode == Opcode::TensorCopy) return note_tensor_copy(call, lane, recorder);
  const bool is_bulk = instruction.opcode == Opcode::BulkCopy;
  const uint32_t bytes = is_bulk ? call.operand(2).get<uint32_t>(lane)
                                 : ptx::bytes_of(instruction.type()) * instruction.mnemonic->vector_size;
  const bool is_load = instruction.space(1) == ptx::Space::Global;
  if (!is_load && instruction.space(0) != ptx::Space::Global) {
    return recorder.note({.kind = Kind::RemoteStore,
                          .mbarrier = shared_address(call, instruction.operands.size() - 1, lane),
                          .bytes = bytes});
  }
  recorder.note(is_load ? load_event(call, lane, 3, 4) : store_event(call));
  recorder.add_to_copy(call.operand(is_load ? 1 : 0).get<Address>(lane), bytes);
}

void note_signals(const jit::Call& call, size_t operand, Kind kind, Recorder& recorder) {
  std::optional<uint32_t> last;
  for (const unsigned lane : call.each_lane()) {
    const uint32_t mbarrier = shared_address(call, operand, lane);
    if (std::exchange(last, mbarrier) != mbarrier) recorder.note({.kind = kind, .mbarrier = mbarrier});
  }
}

}  // namespace

bool has_async_event(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::MbarrierBytes:
    case Opcode::MbarrierArrive:
    case Opcode::MbarrierDrop:
    case Opcode::MbarrierTest:
    case Opcode::CpAsyncArrive:
    case Opcode::BulkCopy:
    case Opcode::TensorCopy:
    case Opcode::StAsync: return true;
    default: return false;
  }
}

// A copy is noted once the engine has checked it.
void run_and_note(const jit::Call& call, const jit::Operation& operation, Recorder& recorder) {
  switch (call.instruction.opcode) {
    case Opcode::MbarrierBytes: note_signals(call, 0, Kind::Signal, recorder); break;
    case Opcode::CpAsyncArrive: note_signals(call, 0, Kind::SignalByCopies, recorder); break;
    case Opcode::MbarrierArrive:
    case Opcode::MbarrierDrop: note_signals(call, 1, Kind::Signal, recorder); break;
    case Opcode::MbarrierTest: {
      const uint32_t mbarrier = shared_address(call, 1, device::first_lane(call.lanes));
      operation.run(call);
      const bool has_succeeded = (call.operand(0).mask() & call.lanes) != 0;
      return recorder.note(
          {.kind = has_succeeded ? Kind::WaitSucceeded : Kind::WaitFailed, .mbarrier = mbarrier});
    }
    default:
      operation.run(call);
      for (const unsigned lane : call.each_lane()) note_copy(call, lane, recorder);
      return;
  }
  operation.run(call);
}

}  // namespace heddle::profile::model
