// The common atomics on global memory, once generated code has checked all their lanes.
#include <array>
#include <atomic>
#include <bit>
#include <utility>

#include "jit/runtime.h"
#include "jit/runtime/offsets.h"

namespace heddle::jit {
namespace {

using device::Element;
using device::kWarpSize;
using device::LaneMask;

using Quad = std::array<uint64_t, 2>;

#ifdef __x86_64__
// For baseline x86-64 the compiler would make this a prefetch to read.
void prefetch_to_write(const std::byte* host) { asm("prefetchw %0" : : "m"(*host)); }

// As compare_exchange. The compiler would call a library for it.
bool exchange(Quad& target, Quad& old, Quad value) {
  bool has_swapped = false;
  asm volatile("lock cmpxchg16b %1"
               : "=@ccz"(has_swapped), "+m"(target), "+a"(old[0]), "+d"(old[1])
               : "b"(value[0]), "c"(value[1])
               : "memory");
  return has_swapped;
}
#else
void prefetch_to_write(const std::byte* host) { __builtin_prefetch(host, 1); }

bool exchange(Quad& target, Quad& old, Quad value) {
  return std::atomic_ref(target).compare_exchange_weak(old, value);
}
#endif

struct Targets {
  std::byte* host;
  const uint32_t* offsets;
  LaneMask lanes;

  template <class T>
  [[nodiscard]] T& of(unsigned lane) const {
    return *reinterpret_cast<T*>(host + offsets[lane]);
  }
};

template <class T>
bool is_aligned_run(Targets targets) {
  return targets.lanes == device::kAllLanes && is_run<sizeof(T), kWarpSize>(targets.offsets) &&
         reinterpret_cast<uintptr_t>(&targets.of<T>(0)) % sizeof(Quad) == 0;
}

// Such a run, as when a block adds its sums to the grid's, takes one exchange for each 16 bytes. `note` takes
// a lane and the value that it found.
template <class T>
void update_run(Targets targets, auto operand, auto change, auto note) {
  using Elements = std::array<T, sizeof(Quad) / sizeof(T)>;
  for (unsigned first = 0; first < kWarpSize; first += std::tuple_size_v<Elements>) {
    Elements elements;
    for (unsigned i = 0; i < elements.size(); ++i)
      elements[i] = std::atomic_ref(targets.of<T>(first + i)).load();
    for (auto old = std::bit_cast<Quad>(elements);; elements = std::bit_cast<Elements>(old)) {
      for (unsigned i = 0; i < elements.size(); ++i) {
        note(first + i, elements[i]);
        elements[i] = change(elements[i], operand(first + i));
      }
      const auto value = std::bit_cast<Quad>(elements);
      if (value == old || exchange(targets.of<Quad>(first), old, value)) break;
    }
  }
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
  const bool is_one_run = is_aligned_run<T>(targets);
  const auto update_all = [&](auto note) {
    is_one_run ? update_run<T>(targets, each_own, change, note)
               : update_global<T>(targets, each_own, change, note);
  };
  if (site.result.is_destination)
    return update_all([result = values[1]](unsigned lane, T old) { result.set(lane, old); });
  const auto [how, element] = site.reduction;
  if (how == device::Combine::Add && element != Element::F32 && element != Element::F64 && !is_one_run)
    return add_global<T>(targets, source);
  update_all([](unsigned, T) {});
}

}  // namespace

uint32_t heddle_add_f32(uint32_t* host, uint32_t value) {
  return device::update_atomically(*host,
                                   [value](uint32_t old) { return device::combine_f32(old, value, true); });
}

void heddle_update_lanes(std::byte* host, const uint32_t* offsets, LaneMask lanes, const UpdateSite* site,
                         std::byte* frame, std::byte* scratch) {
  // The host's atomics run one at a time, so each would wait in turn for its line to come from another core.
  for (const unsigned lane : device::EachLane(lanes)) prefetch_to_write(host + offsets[lane]);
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
      return in_words([](uint32_t old, uint32_t value) { return device::combine_f32(old, value, true); });
  }
}

}  // namespace heddle::jit
