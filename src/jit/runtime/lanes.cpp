// Scattered stores and atomics, once generated code has checked all their lanes.
#include <atomic>
#include <cstring>
#include <utility>

#include "jit/runtime.h"

namespace heddle::jit {
namespace {

using device::Element;
using device::kWarpSize;
using device::LaneMask;

constexpr unsigned kRunLanes = 8;

// Lanes that have taken different ways through a loop are still mostly in runs.
template <size_t kBytes>
bool is_run(const uint32_t* offsets) {
  if (offsets[kRunLanes - 1] - offsets[0] != (kRunLanes - 1) * kBytes) return false;
  uint32_t strays = 0;
  for (uint32_t lane = 0; lane < kRunLanes; ++lane) strays |= (offsets[lane] - offsets[0]) ^ (lane * kBytes);
  return strays == 0;
}

// The lowest lane goes last, because its store is the one that the card keeps when several collide.
template <size_t kBytes>
void write_lanes(std::byte* host, const uint32_t* offsets, LaneMask lanes, const std::byte* data) {
  const auto write = [&](unsigned lane, unsigned count) {
    std::memcpy(host + offsets[lane], data + lane * kBytes, count * kBytes);
  };
  if (lanes != device::kAllLanes) {
    for (; lanes != 0; lanes ^= device::lane_bit(device::last_lane(lanes)))
      write(device::last_lane(lanes), 1);
    return;
  }
  for (unsigned first = kWarpSize; first != 0;) {
    first -= kRunLanes;
    if (is_run<kBytes>(offsets + first)) {
      write(first, kRunLanes);
      continue;
    }
#pragma GCC unroll 8
    for (unsigned lane = kRunLanes; lane-- > 0;) write(first + lane, 1);
  }
}

void prefetch_to_write(const std::byte* host) {
#ifdef __x86_64__
  // For baseline x86-64 the compiler would make this a prefetch to read.
  asm("prefetchw %0" : : "m"(*host));
#else
  __builtin_prefetch(host, 1);
#endif
}

struct Targets {
  std::byte* host;
  const uint32_t* offsets;
  LaneMask lanes;

  template <class T>
  [[nodiscard]] T& of(unsigned lane) const {
    return *reinterpret_cast<T*>(host + offsets[lane]);
  }
};

// Shared memory belongs to one host thread. `note` takes a lane and the value that it found.
template <class T>
void update_shared(Targets targets, auto operand, auto change, auto note) {
  const auto update = [&](unsigned lane) {
    T& target = targets.of<T>(lane);
    const T old = target;
    target = change(old, operand(lane));
    note(lane, old);
  };
  if (targets.lanes == device::kAllLanes) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kWarpSize; ++lane) update(lane);
    return;
  }
  for (const unsigned lane : device::EachLane(targets.lanes)) update(lane);
}

// Neighbours that share an address take one exchange between them, and none if they change nothing.
template <class T>
void update_global(Targets targets, auto operand, auto change, auto note) {
  for (LaneMask left = targets.lanes; left != 0;) {
    const unsigned first = device::first_lane(left);
    const std::atomic_ref<T> atomic(targets.of<T>(first));
    const LaneMask from_first = left;
    for (T old = atomic.load();;) {
      T value = old;
      left = from_first;
      do {
        const unsigned lane = device::first_lane(left);
        note(lane, value);
        value = change(value, operand(lane));
        left &= left - 1;
      } while (left != 0 && targets.offsets[device::first_lane(left)] == targets.offsets[first]);
      if (value == old || atomic.compare_exchange_weak(old, value)) break;
    }
  }
}

// A sum of integers is one instruction of the host, which never has to try again.
template <class T>
void add_global(Targets targets, device::Lanes operand) {
  T sum = 0;
  for (LaneMask left = targets.lanes; left != 0;) {
    const unsigned lane = device::first_lane(left);
    sum += operand.get<T>(lane);
    left &= left - 1;
    if (left == 0 || targets.offsets[device::first_lane(left)] != targets.offsets[lane])
      std::atomic_ref<T>(targets.of<T>(lane)).fetch_add(std::exchange(sum, 0));
  }
}

template <class T>
void update(Targets targets, const UpdateSite& site, const device::Operands& values, auto change) {
  const device::Lanes source = values[0];
  const auto each_own = [source](unsigned lane) { return source.get<T>(lane); };
  if (site.result.is_destination) {
    const auto note = [result = values[1]](unsigned lane, T old) { result.set(lane, old); };
    return site.is_shared != 0 ? update_shared<T>(targets, each_own, change, note)
                               : update_global<T>(targets, each_own, change, note);
  }
  const auto forget = [](unsigned, T) {};
  const auto [how, element] = site.reduction;
  if (site.is_shared == 0 && how == device::Combine::Add && element != Element::F32 &&
      element != Element::F64)
    return add_global<T>(targets, source);
  if (site.is_shared == 0) return update_global<T>(targets, each_own, change, forget);
  if (!source.is_uniform()) return update_shared<T>(targets, each_own, change, forget);
  update_shared<T>(targets, [same = source.get<T>(0)](unsigned) { return same; }, change, forget);
}

}  // namespace

void heddle_write_lanes(std::byte* host, const uint32_t* offsets, LaneMask lanes, const std::byte* data,
                        uint32_t bytes) {
  switch (bytes) {
    case 4: return write_lanes<4>(host, offsets, lanes, data);
    case 8: return write_lanes<8>(host, offsets, lanes, data);
    case 2: return write_lanes<2>(host, offsets, lanes, data);
    default: return write_lanes<1>(host, offsets, lanes, data);
  }
}

uint32_t heddle_add_f32(uint32_t* host, uint32_t value) {
  return device::update_atomically(*host,
                                   [value](uint32_t old) { return device::combine_f32(old, value, true); });
}

void heddle_update_lanes(std::byte* host, const uint32_t* offsets, LaneMask lanes, const UpdateSite* site,
                         std::byte* frame, std::byte* scratch) {
  // The host's atomics run one at a time, so each would wait in turn for its line to come from another core.
  for (const unsigned lane : device::EachLane(site->is_shared == 0 ? lanes : 0))
    prefetch_to_write(host + offsets[lane]);
  const device::ValueSlot slots[] = {site->operand, site->result};
  const auto in_words = [&](auto change) {
    update<uint32_t>({host, offsets, lanes}, *site, {slots, 2, frame, scratch}, change);
  };
  const auto in_pairs = [&](auto change) {
    update<uint64_t>({host, offsets, lanes}, *site, {slots, 2, frame, scratch}, change);
  };
  const auto [how, element] = site->reduction;
  switch (element) {
    case Element::U32:
    case Element::S32: return device::with_integer_combiner<uint32_t>(how, element == Element::S32, in_words);
    case Element::U64:
    case Element::S64: return device::with_integer_combiner<uint64_t>(how, element == Element::S64, in_pairs);
    case Element::F64:
      return in_pairs([](uint64_t old, uint64_t value) { return device::combine_f64(old, value); });
    default:
      // The adder in the L2 cache flushes subnormals. The one used for shared memory does not.
      return in_words([flushes = site->is_shared == 0](uint32_t old, uint32_t value) {
        return device::combine_f32(old, value, flushes);
      });
  }
}

}  // namespace heddle::jit
