#include "jit/ops/system_call.h"

#include <fmt/core.h>

#include <cstdio>

#include "device/block.h"
#include "device/observer.h"
#include "ptx/runtime_calls.h"
#include "ptx/system_calls.h"

namespace heddle::jit {
namespace {

using device::Address;
using device::Fault;
using device::FaultKind;

constexpr uint64_t kMallocAlignment = 16;

void print(const SystemCallFrame& frame, unsigned lane) {
  const auto format = frame.argument<Address>(0, lane);
  if (format == 0) return frame.set_result(lane, -1);
  std::string text;
  frame.set_result(lane, format_printf(frame.warp, lane, format, frame.argument<Address>(1, lane), text));
  frame.warp.block().environment().output.append(std::move(text));
}

// Each failing thread gets the line that the card's driver prints.
[[noreturn]] void fail_assertion(const SystemCallFrame& frame) {
  const device::Block& block = frame.warp.block();
  const auto text = [&](size_t index, unsigned lane) {
    return read_string(frame.warp, lane, frame.argument<Address>(index, lane));
  };
  for (const unsigned lane : device::EachLane(frame.lanes)) {
    const device::Dim3 at = block.state().index;
    const device::Dim3 thread = block.thread_index(frame.warp, lane);
    std::fputs(fmt::format("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                           text(1, lane), frame.argument<uint32_t>(2, lane), text(3, lane), at.x, at.y, at.z,
                           thread.x, thread.y, thread.z, text(0, lane))
                   .c_str(),
               stderr);
  }
  const unsigned lane = device::first_lane(frame.lanes);
  throw Fault(FaultKind::Assert, lane, fmt::format("the assertion `{}` failed", text(0, lane)));
}

void free_memory(const SystemCallFrame& frame, unsigned lane) {
  const auto address = frame.argument<Address>(0, lane);
  if (device::free_to_heap(frame.warp, lane, address)) return;
  throw Fault(FaultKind::Trap, lane,
              fmt::format("free({:#x}): that is not from malloc in a kernel, or is free already", address));
}

void call_runtime(ptx::RuntimeCall function, const SystemCallFrame& frame) {
  device::DeviceRuntime* runtime = frame.warp.block().launch().runtime;
  for (const unsigned lane : device::EachLane(frame.lanes)) {
    if (runtime == nullptr)
      throw Fault(FaultKind::Unsupported, lane, "this launch has no device runtime to call");
    frame.set_result(
        lane, runtime->call(static_cast<unsigned>(function), {frame.warp, lane, frame.argument_addresses}));
  }
}

}  // namespace

std::string read_string(device::Warp& warp, unsigned lane, Address address, size_t limit) {
  std::string text;
  while (text.size() < limit) {
    const auto next = device::load<char>(warp, lane, {device::Space::Generic, address++});
    if (next == '\0') break;
    text += next;
  }
  return text;
}

void run_system_call(std::string_view symbol, const SystemCallFrame& frame) {
  if (const auto function = ptx::find_runtime_call(symbol)) return call_runtime(*function, frame);
  const std::optional<ptx::SystemCall> call = ptx::find_system_call(symbol);
  if (!call)
    throw Fault(FaultKind::Unsupported, device::first_lane(frame.lanes),
                fmt::format("a call to `{}`, which nothing defines", symbol));

  for (const unsigned lane : device::EachLane(frame.lanes)) {
    const auto word = [&](size_t index) { return frame.argument<uint64_t>(index, lane); };
    switch (*call) {
      case ptx::SystemCall::Printf: print(frame, lane); break;
      case ptx::SystemCall::AssertFail: fail_assertion(frame);
      case ptx::SystemCall::Malloc:
        frame.set_result(lane, device::allocate_from_heap(frame.warp, lane, word(0), kMallocAlignment));
        break;
      case ptx::SystemCall::AlignedMalloc:
        frame.set_result(lane, device::allocate_from_heap(frame.warp, lane, word(0), word(1)));
        break;
      case ptx::SystemCall::Free: free_memory(frame, lane); break;
    }
  }
}

}  // namespace heddle::jit
