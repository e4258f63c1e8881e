// A taint goes with a value, in registers and in shared and local memory. It says which of the value's
// bytes are undefined, and where they came from. Of two taints, the greater is the more undefined.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace heddle::check {

using Taint = uint32_t;

inline constexpr unsigned kTaintShift = 24;  // above this, a bit for each undefined byte
inline constexpr Taint kUndefinedBytes = 0xffU << kTaintShift;
inline constexpr Taint kComputed = 1U << 23;     // it is no mere copy of undefined bytes
inline constexpr Taint kOrigin = kComputed - 1;  // the place that first read them, or 0 if none has yet

constexpr bool is_undefined(Taint taint) { return taint >= 1U << kTaintShift; }
constexpr Taint undefined_bytes(unsigned count) { return ((1U << count) - 1) << kTaintShift; }

// A view of memory's taints, one for each word. Accesses are aligned, and of 1, 2, 4 or 8 bytes.
class TaintedWords {
 public:
  // The taints of consecutive words are `stride` apart.
  TaintedWords(Taint* first, size_t stride) : first_(first), stride_(stride) {}

  [[nodiscard]] Taint get(uint32_t address, unsigned size) const {
    if (size == 8) {
      const Taint low = word(address);
      const Taint high = word(address + 4);
      return (std::max(low, high) & ~kUndefinedBytes) | (low & kUndefinedBytes) |
             (high & kUndefinedBytes) << 4;
    }
    const Taint whole = word(address);
    return (whole & ~kUndefinedBytes) | (whole >> address % 4 & undefined_bytes(size));
  }

  void set(uint32_t address, unsigned size, Taint taint) const {
    if (size == 8) {
      set(address, 4, taint);
      return set(address + 4, 4, (taint & ~kUndefinedBytes) | (taint >> 4 & kUndefinedBytes));
    }
    Taint& whole = word(address);
    const Taint bytes = taint & undefined_bytes(size);
    const Taint others = whole & kUndefinedBytes & ~(undefined_bytes(size) << address % 4);
    whole = ((bytes != 0 ? taint : whole) & ~kUndefinedBytes) | others | bytes << address % 4;
  }

  // These two take any range. The first is only for a stride of 1.
  [[nodiscard]] bool may_be_undefined(uint32_t address, uint32_t size) const {
    Taint all = 0;
    for (size_t at = address / 4; at < (address + size + 3) / 4; ++at) all |= first_[at];
    return is_undefined(all);
  }
  void fill(uint32_t address, uint32_t size, Taint taint) const {
    const uint32_t end = address + size;
    for (; address < end && address % 4 != 0; ++address) set(address, 1, taint);
    for (uint32_t at = address / 4; at < end / 4; ++at)
      first_[at * stride_] = taint & ~(0xf0U << kTaintShift);
    for (address = std::max(address, end - end % 4); address < end; ++address) set(address, 1, taint);
  }

 private:
  [[nodiscard]] Taint& word(uint32_t address) const { return first_[address / 4 * stride_]; }

  Taint* first_;
  size_t stride_;
};

}  // namespace heddle::check
