// atom and red (manual, sections 9.7.13.5 and 9.7.13.6). Shared memory belongs to one host thread, so
// only global memory needs the host's atomics.
#include <atomic>
#include <mutex>

#include "device/block.h"
#include "jit/ops/families.h"
#include "jit/ops/lanewise.h"
#include "jit/ops/reduction.h"

namespace heddle::jit {
namespace {

using device::LaneMask;
using device::Lanes;
using device::Space;
using ptx::Modifier;
using ptx::Type;

size_t address_operand_of(const ptx::Instruction& instruction) {
  return instruction.opcode == ptx::Opcode::Atom ? 1 : 0;
}

// Replaces each element of type T by change(old, operand, lane, is_shared).
template <class T, class Change>
class Update {
 public:
  Update(const Call& call, Change change)
      : call_(call),
        change_(change),
        address_(address_operand_of(call.instruction)),
        elements_(call.instruction.operands[address_ + 1].count) {}

  void run() {
    for (size_t element = 0; element < elements_; ++element) {
      for (LaneMask left = call_.lanes; left != 0;) left = update_window(element, left);
      if (address_ == 0 || call_.instruction.values[element].kind == ptx::ValueKind::Sink) continue;
      const Lanes result = call_.operand(0, element);
      for (const unsigned lane : call_.each_lane()) result.set(lane, olds_[lane]);
    }
  }

 private:
  // Does the first lane, and those after it while they are in its window. Returns the rest.
  LaneMask update_window(size_t element, LaneMask lanes) {
    const uint64_t bytes = elements_ * sizeof(T);
    const unsigned first = device::first_lane(lanes);
    const Lanes addresses = call_.operand(address_);
    const Lanes operand = call_.operand(address_ + 1, element);
    const device::Pointer pointer = call_.pointer(address_, first);
    if (device::specific(pointer).space == Space::Local) {
      const device::Pointer own{pointer.space, pointer.address + element * sizeof(T)};
      olds_[first] = device::load<T>(call_.warp, first, own);
      device::store<T>(call_.warp, first, own, change_(olds_[first], operand.get<T>(first), first, true));
      return lanes & (lanes - 1);
    }
    device::Window window = device::window_around(call_.warp, pointer);
    if (pointer.address - window.start >= window.size || (pointer.address & (bytes - 1)) != 0 ||
        pointer.address != addresses.bits(first)) {
      const std::byte* host =
          device::resolve(call_.warp, first, pointer, bytes, bytes, device::Access::Write);
      window = {addresses.bits(first), bytes, reinterpret_cast<uintptr_t>(host) - addresses.bits(first)};
    }
    const auto for_each_target = [&, window](auto visit) {
      for (; lanes != 0; lanes &= lanes - 1) {
        const unsigned lane = device::first_lane(lanes);
        const auto address = addresses.get<device::Address>(lane);
        if (address - window.start >= window.size || (address & (bytes - 1)) != 0) break;
        visit(reinterpret_cast<T*>(window.host(address))[element], lane);
      }
      return lanes;
    };
    if (device::specific(pointer).space == Space::Shared) {
      if (lanes == device::kAllLanes && elements_ == 1 && update_whole_warp(window, addresses, operand))
        return 0;
      return for_each_target([&](T& target, unsigned lane) {
        target = change_(olds_[lane] = target, operand.get<T>(lane), lane, true);
      });
    }
    if (!addresses.is_uniform())
      return for_each_target(
          [&](T& target, unsigned lane) { exchange(target, operand, device::lane_bit(lane)); });
    exchange(reinterpret_cast<T*>(window.host(addresses.bits(first)))[element], operand, lanes);
    return 0;
  }

  // A histogram's case, in shared memory: one check, in vectors, leaves the loop with nothing to test.
  bool update_whole_warp(device::Window window, Lanes addresses, Lanes operand) {
    if (addresses.is_uniform()) return false;
    const auto* address = reinterpret_cast<const device::Address*>(addresses.data());
    uint64_t below = 0;
    uint64_t above = 0;
    for (unsigned lane = 0; lane < device::kWarpSize; ++lane) {
      below |= address[lane] - window.start;
      above |= window.start + window.size - sizeof(T) - address[lane];
    }
    if ((below | above) > INT64_MAX || below % sizeof(T) != 0) return false;
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < device::kWarpSize; ++lane) {
      T& target = *reinterpret_cast<T*>(window.host(address[lane]));
      const T old = target;
      target = change_(old, operand.get<T>(lane), lane, true);
      olds_[lane] = old;
    }
    return true;
  }

  // Lanes that share an address take one exchange between them.
  void exchange(T& target, const Lanes& operand, LaneMask lanes) {
    const auto apply = [&](T value) {
      for (const unsigned lane : device::EachLane(lanes))
        value = change_(olds_[lane] = value, operand.get<T>(lane), lane, false);
      return value;
    };
    const std::atomic_ref<T> atomic(target);
    for (T old = atomic.load(std::memory_order_relaxed); !atomic.compare_exchange_weak(old, apply(old));) {
    }
  }

  const Call& call_;
  Change change_;
  size_t address_;  // which operand
  size_t elements_;
  T olds_[device::kWarpSize];
};

template <class T, class Change>
void update(const Call& call, Change change) {
  Update<T, Change>(call, change).run();
}

template <class T>
void update_integer(const Call& call) {
  const auto with = [&](auto change) {
    update<T>(call, [=](T old, T value, unsigned, bool) -> T { return change(old, value); });
  };
  const ptx::Instruction& instruction = call.instruction;
  if (const auto how = combine_of(instruction))
    return device::with_integer_combiner<T>(*how, ptx::is_signed(instruction.type()), with);
  if (instruction.has(Modifier::Exch)) return with([](T, T value) { return value; });
  const Lanes replacement = call.operand(3);
  update<T>(call, [&](T old, T expected, unsigned lane, bool) {
    return old == expected ? replacement.get<T>(lane) : old;
  });
}

// The adder in the L2 cache flushes subnormals. The one used for shared memory does not.
void add_f32(const Call& call) {
  update<uint32_t>(call, [](uint32_t old, uint32_t value, unsigned, bool is_shared) {
    return device::combine_f32(old, value, !is_shared);
  });
}

void add_f64(const Call& call) {
  update<uint64_t>(
      call, [](uint64_t old, uint64_t value, unsigned, bool) { return device::combine_f64(old, value); });
}

// T holds one half or two.
template <class T>
void update_halves(const Call& call) {
  const numeric::Format format = format_of(call.instruction.type());
  const device::Combine how = combine_of(call.instruction).value_or(device::Combine::Add);
  const auto combine = [&](uint16_t a, uint16_t b) -> uint32_t {
    return device::combine_half(how, format, a, b);
  };
  update<T>(call, [&](uint64_t old, uint64_t value, unsigned, bool) -> T {
    return combine(old & 0xffff, value & 0xffff) |
           (sizeof(T) == 4 ? combine(old >> 16, value >> 16) << 16 : 0);
  });
}

// Not every host can exchange 16 bytes at once, so these are atomic only among themselves.
void exchange_128(const Call& call) {
  static std::mutex mutex;
  const bool compares = call.instruction.has(Modifier::Cas);

  const std::lock_guard lock(mutex);
  for (const unsigned lane : call.each_lane()) {
    using Pair = std::array<uint64_t, 2>;
    const auto source = [&](size_t which) {
      return Pair{call.operand(which, 0).bits(lane), call.operand(which, 1).bits(lane)};
    };
    Pair& target = *reinterpret_cast<Pair*>(
        device::resolve(call.warp, lane, call.pointer(1, lane), 16, 16, device::Access::Write));
    const Pair old = target;
    if (!compares || old == source(2)) target = source(compares ? 3 : 2);
    for (size_t half = 0; half < 2; ++half) call.operand(0, half).set(lane, old[half]);
  }
}

void (*update_of(Type type))(const Call&) {
  switch (type) {
    case Type::B16: return update_integer<uint16_t>;
    case Type::B128: return exchange_128;
    case Type::F16:
    case Type::BF16: return update_halves<uint16_t>;
    case Type::F16x2:
    case Type::BF16x2: return update_halves<uint32_t>;
    case Type::F32: return add_f32;
    case Type::F64: return add_f64;
    default: return ptx::bits_of(type) == 32 ? update_integer<uint32_t> : update_integer<uint64_t>;
  }
}

}  // namespace

std::optional<Operation> find_atomic_operation(const ptx::Instruction& instruction) {
  if (instruction.opcode != ptx::Opcode::Atom && instruction.opcode != ptx::Opcode::Red) return std::nullopt;
  return Operation{.run = update_of(instruction.type()), .effect = Effect::Acts, .is_plain = true};
}

}  // namespace heddle::jit
