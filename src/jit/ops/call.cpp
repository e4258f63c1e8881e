// Calls and the stack (manual, sections 9.7.12.5 and 9.7.17). A callee's local memory starts where its
// caller's ends, with its results and arguments first.
#include <fmt/core.h>

#include <cstring>

#include "device/cluster.h"
#include "jit/kernel.h"
#include "jit/ops/families.h"
#include "jit/ops/system_call.h"

namespace heddle::jit {
namespace {

using device::align_up;
using device::EachLane;
using device::Fault;
using device::FaultKind;
using device::LaneMask;
using ptx::Opcode;

uint32_t frame_end(const Call& call) {
  const device::Activation& caller = call.split.top();
  return align_up(caller.header().local_base + caller.routine->local_bytes, kLocalBaseAlignment);
}

// The first local address that none of the lanes is using.
uint32_t stack_top(const Call& call) {
  uint32_t top = frame_end(call);
  for (const unsigned lane : call.each_lane()) top = std::max(top, call.warp.dynamic_stack_tops()[lane]);
  return align_up(top, kLocalBaseAlignment);
}

void check_stack(const Call& call, unsigned lane, uint64_t more) {
  const device::Launch& launch = call.warp.block().launch();
  const uint32_t limit = std::max(launch.stack_bytes, launch.kernel->static_stack_bytes);
  if (call.split.top().stack_used + more <= limit) return;
  throw Fault(
      FaultKind::StackOverflow, lane,
      fmt::format("stack overflow: a thread needs more than its {} bytes; recurse less deeply, or raise "
                  "cudaLimitStackSize with cudaDeviceSetLimit",
                  limit));
}

void copy_local(const Call& call, uint32_t to, uint32_t from, uint32_t bytes) {
  if (device::ClusterObserver* observer = call.warp.block().cluster().observer())
    observer->copied_local(call.warp, call.lanes, to, from, bytes);
  const uint32_t step = (to | from | bytes) % 4 == 0 ? 4 : 1;
  for (uint32_t done = 0; done < bytes; done += step) {
    std::byte* target = call.warp.local_word(to + done, 0) + (to + done) % 4;
    const std::byte* source = call.warp.local_word(from + done, 0) + (from + done) % 4;
    for (const size_t lane : call.each_lane()) {
      if (step == 4) {
        std::memcpy(target + 4 * lane, source + 4 * lane, 4);
      } else {
        target[4 * lane] = source[4 * lane];
      }
    }
  }
}

// Calls visit(value, its lanes, its place, its size) for each result or each argument. Returns their end.
template <class Visit>
uint32_t for_each_place(const Call& call, size_t operand, uint32_t start, Visit visit) {
  const ptx::Module& module = CompiledRoutine::of(call.split).kernel.program.module();
  size_t element = 0;
  for (const ptx::Value& value : call.instruction.operand(operand)) {
    const uint32_t bytes = value.kind == ptx::ValueKind::Variable ? module.variables[value.index].size
                                                                  : std::max(ptx::bytes_of(value.type), 1U);
    call.warp.grow_local_memory(start + bytes);
    visit(value, call.operand(operand, element++), start, bytes);
    start = align_up(start + bytes, kArgumentAlignment);
  }
  return start;
}

// Returns where each argument is.
std::vector<uint32_t> pass_arguments(const Call& call, uint32_t base) {
  std::vector<uint32_t> places;
  const uint32_t first = for_each_place(call, 0, base, [](auto...) {});
  for_each_place(call, 2, first,
                 [&](const ptx::Value& value, device::Lanes lanes, uint32_t place, uint32_t bytes) {
                   places.push_back(place);
                   if (value.kind == ptx::ValueKind::Variable)
                     return copy_local(call, place, lanes.get<uint32_t>(0), bytes);
                   for (const unsigned lane : call.each_lane()) {
                     device::store(call.warp, lane, {device::Space::Local, place},
                                   lanes.is_predicate() ? uint64_t{lanes.get<bool>(lane)} : lanes.bits(lane));
                   }
                 });
  return places;
}

void take_results(const Call& call) {
  for_each_place(call, 0, call.split.top().callee_base,
                 [&](const ptx::Value& value, device::Lanes lanes, uint32_t place, uint32_t bytes) {
                   if (value.kind == ptx::ValueKind::Variable)
                     return copy_local(call, lanes.get<uint32_t>(0), place, bytes);
                   for (const unsigned lane : call.each_lane()) {
                     const auto bits = device::load<uint64_t>(call.warp, lane, {device::Space::Local, place});
                     lanes.is_predicate() ? lanes.set(lane, (bits & 1) != 0) : lanes.set(lane, bits);
                   }
                 });
}

uint32_t find_callee(const CompiledKernel& kernel, device::Address address, unsigned lane) {
  const std::optional<uint32_t> callee = kernel.program.function_at(address);
  if (callee && kernel.layout.can_call[*callee]) return *callee;
  throw Fault(FaultKind::InvalidProgramCounter, lane,
              fmt::format("a call to {:#x}, which is no device function of this module; was the pointer or "
                          "its object made on the host?",
                          address));
}

// Lanes with different targets call them one after another.
void call_function(const Call& call) {
  CompiledKernel& kernel = CompiledRoutine::of(call.split).kernel;
  const uint32_t base = stack_top(call);
  const uint32_t dynamic_bytes = base - frame_end(call);
  const uint32_t stack_used = call.split.top().stack_used + dynamic_bytes;
  call.split.top().call_instruction = call.split.instruction;
  call.split.top().callee_base = base;
  const std::vector<uint32_t> arguments = pass_arguments(call, base);

  const device::Lanes targets = call.operand(1);
  std::vector<std::pair<const CompiledRoutine*, LaneMask>> callees;
  for (LaneMask left = call.lanes; left != 0;) {
    const unsigned first = device::first_lane(left);
    LaneMask lanes = 0;
    for (const unsigned lane : EachLane(left))
      lanes |= targets.bits(lane) == targets.bits(first) ? device::lane_bit(lane) : 0;
    left &= ~lanes;
    const uint32_t index = find_callee(kernel, targets.bits(first), first);
    const ptx::Function& callee = kernel.program.module().functions[index];
    if (callee.is_defined) {
      callees.emplace_back(&kernel.routine(index), lanes);
      check_stack(call, first, uint64_t{dynamic_bytes} + callees.back().first->stack_bytes);
    } else {
      run_system_call(callee.name, {call.warp, lanes, base, arguments});
    }
  }
  for (const auto& [routine, lanes] : callees) {
    call.warp.grow_local_memory(base + routine->local_bytes);
    call.split.push(*routine, lanes, base, stack_used + routine->stack_bytes);
  }
}

void allocate(const Call& call) {
  const uint32_t start = frame_end(call);
  for (const unsigned lane : call.each_lane()) {
    const uint32_t alignment =
        call.instruction.has_operand(2) ? std::max(call.operand(2).get<uint32_t>(lane), 8U) : 8;
    uint32_t& top = call.warp.dynamic_stack_tops()[lane];
    const uint64_t address = align_up(std::max(top, start), alignment);
    const uint64_t size = std::min<uint64_t>(call.operand(1).bits(lane), UINT32_MAX);
    check_stack(call, lane, address + size - start);
    call.warp.grow_local_memory(top = address + size);
    call.operand(0).set(lane, address);
  }
}

void save_stack(const Call& call) {
  for (const unsigned lane : call.each_lane())
    call.operand(0).set(lane, call.warp.dynamic_stack_tops()[lane]);
}

void restore_stack(const Call& call) {
  for (const unsigned lane : call.each_lane()) {
    uint32_t& top = call.warp.dynamic_stack_tops()[lane];
    top = std::min(top, call.operand(0).get<uint32_t>(lane));
  }
}

// A return frees what the callee took with alloca.
void finish_call(const Call& call) {
  take_results(call);
  const uint32_t base = std::exchange(call.split.top().callee_base, 0);
  for (const unsigned lane : call.each_lane()) {
    uint32_t& top = call.warp.dynamic_stack_tops()[lane];
    top = std::min(top, base);
  }
}

void trap(const Call& call) {
  throw Fault(FaultKind::Trap, device::first_lane(call.lanes),
              fmt::format("the kernel ran a `{}` instruction", call.instruction.mnemonic->text));
}

}  // namespace

std::optional<Operation> find_call_operation(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Call: return Operation{call_function, Effect::Suspends, Meeting::None, finish_call};
    case Opcode::Alloca: return Operation{allocate, Effect::Acts};
    case Opcode::StackSave: return Operation{save_stack, Effect::Acts};
    case Opcode::StackRestore: return Operation{restore_stack, Effect::Acts};
    case Opcode::Trap: return Operation{trap, Effect::Acts};
    // A sleep may be as short as it likes. The loop around it yields.
    case Opcode::Nanosleep: return Operation{[](const Call&) {}, Effect::Acts};
    default: return std::nullopt;
  }
}

}  // namespace heddle::jit
