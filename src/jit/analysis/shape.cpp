#include "jit/analysis/shape.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace heddle::jit {
namespace {

using device::kWarpSize;

constexpr uint64_t low_bits(uint64_t value, unsigned bits) {
  return bits >= 64 ? value : value & ((uint64_t{1} << bits) - 1);
}

constexpr uint64_t extend(uint64_t value, unsigned bits, bool is_signed) {
  return is_signed ? static_cast<int64_t>(value << (64 - bits)) >> (64 - bits) : low_bits(value, bits);
}

unsigned known_zeros(const Shape& shape) {
  return std::min<unsigned>(std::countr_zero(shape.known), shape.known_bits);
}

uint64_t apply(ShapeAlgebra::Bitwise operation, uint64_t a, uint64_t b) {
  if (operation == ShapeAlgebra::Bitwise::And) return a & b;
  return operation == ShapeAlgebra::Bitwise::Or ? a | b : a ^ b;
}

}  // namespace

Shape Shape::with_known(uint64_t value, unsigned bits) const {
  Shape result = *this;
  result.known_bits = bits;
  result.known = low_bits(value, bits);
  return result;
}

bool Shape::stays_within(unsigned count, unsigned bits) const {
  if (is_varying || overflow) return false;
  if (count >= bits || pattern == nullptr) return true;
  return std::ranges::all_of(*pattern,
                             [&](int64_t each) { return (low_bits(known, count) + each) >> count == 0; });
}

Shape join(const Shape& a, const Shape& b) {
  if (a.is_varying || b.is_varying || a.pattern != b.pattern) return Shape::varying();
  if (a.overflow && b.overflow && a.overflow != b.overflow) return Shape::varying();
  Shape both{
      .by_row = a.by_row || b.by_row, .pattern = a.pattern, .overflow = a.overflow ? a.overflow : b.overflow};
  if (both.by_row && a.step_between_rows() == b.step_between_rows()) both.row_step = a.step_between_rows();
  return both.with_known(
      a.known, std::min<unsigned>(std::min(a.known_bits, b.known_bits), std::countr_zero(a.known ^ b.known)));
}

template <class Function>
const Pattern* ShapeAlgebra::make_pattern(unsigned bits, Function of_lane) {
  Pattern pattern{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) pattern[lane] = extend(of_lane(lane), bits, true);
  return pattern == Pattern{} ? nullptr : &*patterns_.insert(pattern).first;
}

Shape ShapeAlgebra::from_lanes(const Pattern& lanes, unsigned bits) {
  Shape shape = Shape::constant(lanes[0], bits);
  shape.pattern = make_pattern(bits, [&](unsigned lane) { return lanes[lane] - lanes[0]; });
  return shape;
}

Shape ShapeAlgebra::add(const Shape& a, const Shape& b, unsigned bits) {
  if (a.is_varying || b.is_varying || (a.overflow && b.overflow)) return Shape::varying();
  Shape sum{.by_row = a.by_row || b.by_row,
            .pattern = a.pattern != nullptr ? a.pattern : b.pattern,
            .overflow = a.overflow ? a.overflow : b.overflow};
  if (a.pattern != nullptr && b.pattern != nullptr) {
    sum.pattern = make_pattern(
        bits, [&](unsigned lane) { return static_cast<uint64_t>(a.offset(lane)) + b.offset(lane); });
  }
  const auto [a_step, b_step] = std::pair(a.step_between_rows(), b.step_between_rows());
  if (sum.by_row && a_step && b_step) sum.row_step = *a_step + *b_step;
  return sum.with_known(a.known + b.known, std::min<unsigned>(std::min(a.known_bits, b.known_bits), bits));
}

Shape ShapeAlgebra::multiply(const Shape& a, const Shape& b, unsigned bits) {
  if (a.is_varying || b.is_varying) return Shape::varying();
  Shape product{.by_row = a.by_row || b.by_row};
  if (!a.is_flat() || !b.is_flat()) {
    const Shape& spread = a.is_flat() ? b : a;
    const Shape& factor = a.is_flat() ? a : b;
    if (!factor.is_flat() || !factor.has_known_base(bits)) return Shape::varying();
    product.pattern = make_pattern(bits, [&](unsigned lane) { return spread.offset(lane) * factor.known; });
    product.overflow = {spread.overflow.distance, static_cast<int64_t>(spread.overflow.step * factor.known)};
  }
  for (const auto& [rows, factor] : {std::tie(a, b), std::tie(b, a)}) {
    if (rows.row_step && factor.is_uniform() && factor.has_known_base(bits))
      product.row_step = *rows.row_step * factor.known;
  }
  return product.with_known(a.known * b.known,
                            std::min({a.known_bits + known_zeros(b), b.known_bits + known_zeros(a), bits}));
}

Shape ShapeAlgebra::shift_right(const Shape& a, unsigned amount, unsigned bits, bool is_signed) {
  if (amount >= bits || !a.stays_within(a.known_bits, bits)) return Shape::varying();
  const auto shift = [&](uint64_t value) -> uint64_t {
    value = extend(value, bits, is_signed);
    return is_signed ? static_cast<int64_t>(value) >> amount : value >> amount;
  };
  const Shape result{.by_row = a.by_row, .pattern = make_pattern(bits, [&](unsigned lane) {
                                           return shift(a.known + a.offset(lane)) - shift(a.known);
                                         })};
  return result.with_known(
      shift(a.known), a.known_bits >= bits ? bits : a.known_bits - std::min<unsigned>(a.known_bits, amount));
}

Shape ShapeAlgebra::bitwise(Bitwise operation, const Shape& a, const Shape& b, unsigned bits) {
  const unsigned count = std::min<unsigned>(std::min(a.known_bits, b.known_bits), bits);
  if (!a.stays_within(count, bits) || !b.stays_within(count, bits)) return Shape::varying();
  const uint64_t base = apply(operation, a.known, b.known);
  const Shape result{.by_row = a.by_row || b.by_row,
                     .pattern = make_pattern(bits, [&](unsigned lane) {
                       return apply(operation, a.known + a.offset(lane), b.known + b.offset(lane)) - base;
                     })};
  if (operation != Bitwise::And) return result.with_known(base, count);
  // Past the bits that are known of both, the result is zero for as long as either is known to be.
  const auto zeros_end = [&](const Shape& each) {
    return count >= 64 ? 64U
                       : std::min<unsigned>(each.known_bits, count + std::countr_zero(each.known >> count));
  };
  return result.with_known(base, std::min(std::max(zeros_end(a), zeros_end(b)), bits));
}

Shape ShapeAlgebra::resize(const Shape& a, unsigned from_bits, unsigned to_bits, bool is_signed) {
  if (a.is_varying || from_bits == to_bits) return a;
  Shape result{.by_row = a.by_row};
  if (to_bits < from_bits) {  // which drops any overflow, since its step is a multiple of 2^32
    if (!a.is_flat()) result.pattern = make_pattern(to_bits, [&](unsigned lane) { return a.offset(lane); });
    return result.with_known(a.known, std::min<unsigned>(a.known_bits, to_bits));
  }
  const auto widen = [&](uint64_t value) { return extend(value, from_bits, is_signed); };
  if (a.known_bits >= from_bits) {
    result.pattern = make_pattern(
        to_bits, [&](unsigned lane) { return widen(a.known + a.offset(lane)) - widen(a.known); });
    return result.with_known(widen(a.known), to_bits);
  }
  result = a;
  result.row_step.reset();
  if (a.stays_within(a.known_bits, from_bits)) return result;
  const auto [least, most] = std::ranges::minmax(*a.pattern);
  if (from_bits != 32 || (least < 0 && most > 0)) return Shape::varying();
  result.overflow = {make_pattern(64, [&](unsigned lane) { return std::abs(a.offset(lane)); }),
                     most > 0 ? -(int64_t{1} << 32) : int64_t{1} << 32};
  return result;
}

}  // namespace heddle::jit
