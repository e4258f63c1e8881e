// What is known at compile time about a value across the lanes of a warp.
//
// A value that is not varying is a scalar base plus a constant pattern: lane l holds base + pattern[l].
// That covers uniform values (no pattern), affine ones, and the likes of tid % 16. In a block narrower
// than a warp each row of threads may have a base of its own.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>

#include "device/geometry.h"

namespace heddle::jit {

// Sign-extended from the value's width.
using Pattern = std::array<int64_t, device::kWarpSize>;

// Widening base + pattern[l] gives the widened base + pattern[l] only in lanes where the narrow sum does
// not overflow. Where that cannot be ruled out, the value carries a second scalar, its headroom: lanes
// whose `distance` is greater than that have overflowed, and hold `step` more.
struct Overflow {
  const Pattern* distance = nullptr;
  int64_t step = 0;

  explicit operator bool() const { return distance != nullptr; }
  bool operator==(const Overflow&) const = default;
};

inline constexpr unsigned kMaxRows = 4;

struct Shape {
  bool is_varying = false;
  bool by_row = false;
  uint8_t known_bits = 0;  // how many of the base's low bits are known
  uint64_t known = 0;
  const Pattern* pattern = nullptr;  // null if all zero
  Overflow overflow;
  // What each row's base adds to the one before, if that is known. Only for values of 32 bits.
  std::optional<uint32_t> row_step;

  static constexpr Shape varying() { return {.is_varying = true}; }
  static Shape constant(uint64_t value, unsigned bits) { return Shape{}.with_known(value, bits); }

  [[nodiscard]] Shape with_known(uint64_t value, unsigned bits) const;
  // Whether all the lanes of a row hold the same.
  [[nodiscard]] bool is_flat() const { return !is_varying && pattern == nullptr && !overflow; }
  [[nodiscard]] bool is_uniform() const { return is_flat() && !by_row; }
  [[nodiscard]] bool has_known_base(unsigned bits) const {
    return !is_varying && !overflow && known_bits >= bits;
  }
  [[nodiscard]] std::optional<uint32_t> step_between_rows() const { return by_row ? row_step : 0; }
  // Whether one base does not give the others.
  [[nodiscard]] bool has_free_rows() const { return !step_between_rows(); }
  [[nodiscard]] int64_t offset(unsigned lane) const { return pattern == nullptr ? 0 : (*pattern)[lane]; }

  // Whether adding the pattern changes only the base's low `count` bits, which must be known.
  [[nodiscard]] bool stays_within(unsigned count, unsigned bits) const;

  bool operator==(const Shape&) const = default;
};

// The most that holds for both.
Shape join(const Shape& a, const Shape& b);

// Arithmetic on shapes. In each, the result's base is that same operation applied to the bases, so
// generated code computes it with the instruction's ordinary lowering. It owns the patterns.
class ShapeAlgebra {
 public:
  enum class Bitwise : uint8_t { And, Or, Xor };

  // A value whose lanes are all known.
  Shape from_lanes(const Pattern& lanes, unsigned bits);

  Shape add(const Shape& a, const Shape& b, unsigned bits);
  Shape multiply(const Shape& a, const Shape& b, unsigned bits);
  Shape shift_right(const Shape& a, unsigned amount, unsigned bits, bool is_signed);
  Shape bitwise(Bitwise operation, const Shape& a, const Shape& b, unsigned bits);
  Shape resize(const Shape& a, unsigned from_bits, unsigned to_bits, bool is_signed);

 private:
  template <class Function>
  const Pattern* make_pattern(unsigned bits, Function of_lane);

  std::set<Pattern> patterns_;
};

}  // namespace heddle::jit
