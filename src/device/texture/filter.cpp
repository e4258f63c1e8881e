#include "device/texture/filter.h"

#include <algorithm>
#include <cstdlib>

#include "device/numeric/rounding.h"

namespace heddle::device::texture {
namespace {

using numeric::Unpacked;

// Normalised channels are filtered into 16 bits.
uint32_t blend_fixed(const Channel& channel, std::span<const Quad> quads, unsigned index) {
  const bool is_unorm = channel.encoding == Encoding::Unorm;
  const unsigned bits = channel.bits;
  const auto widen = [&](uint32_t stored) -> int64_t {
    if (channel.is_signed()) return static_cast<int32_t>(stored);
    return is_unorm && bits == 8 ? stored * 0x101 : stored;
  };
  int64_t sum = 0;
  for (const Quad& quad : quads) {
    for (size_t tap = 0; tap < 4; ++tap) sum += quad.weights[tap] * widen(quad.texels[tap][index]);
  }
  if (channel.encoding == Encoding::Snorm && bits == 8) {
    sum += ((sum >> 4) + (sum >> 12) + 4) >> 3;  // close to 32767 / (127 × 256) times the sum
  } else {
    sum = (sum + (bits == 32 ? 0 : kOne / 2)) >> kFractionBits;
  }
  return Channel{channel.encoding, 16}.to_register(static_cast<uint32_t>(sum));
}

// Floating-point channels are summed as integers, aligned to the largest exponent.
template <unsigned kBits>
class FloatSum {
 public:
  static constexpr int kGuardBits = 4;

  explicit FloatSum(const Channel& channel) : is_srgb_(channel.encoding == Encoding::Srgb) {}

  void add(const Quad& quad, unsigned index) {
    std::array<Unpacked, 4> terms{};
    int top = kNoExponent;
    for (size_t tap = 0; tap < 4; ++tap) {
      if ((quad.taps >> tap & 1) == 0) continue;
      terms[tap] = term(quad.texels[tap][index]);
      all_negative_ &= terms[tap].negative;
      if (quad.weights[tap] != 0 && terms[tap].significand != 0) top = std::max(top, terms[tap].exponent);
    }
    int64_t sum = 0;
    for (size_t tap = 0; tap < 4; ++tap) {
      const auto aligned =
          static_cast<int64_t>(terms[tap].significand >> std::clamp(top - terms[tap].exponent, 0, 63));
      sum += quad.weights[tap] * (terms[tap].negative ? -aligned : aligned);
    }
    if (top == kNoExponent) return;
    const int padding = is_srgb_ ? 7 : 0;  // up to the width of a half with its guard bits
    accumulate(sum << padding, top - padding);
  }

  [[nodiscard]] uint32_t result() const { return Channel{Encoding::Float, kBits}.to_register(encoding()); }

 private:
  static constexpr numeric::Format kFormat = kBits == 32 ? numeric::kF32 : numeric::kF16;
  static constexpr bool kFlushes = kBits == 32;
  static constexpr int kNoExponent = -1000;

  Unpacked term(uint32_t stored) {
    if (is_srgb_) {
      const LinearLight light = decode_srgb(stored);
      return {false, light.significand, light.exponent};
    }
    if (!kFormat.is_finite(stored)) {
      plus_infinity_ |= kFormat.is_nan(stored) || !kFormat.is_negative(stored);
      minus_infinity_ |= kFormat.is_nan(stored) || kFormat.is_negative(stored);
      return {};
    }
    const Unpacked value = numeric::unpack(kFormat, kFlushes ? numeric::flush(kFormat, stored) : stored);
    return {value.negative, value.significand << kGuardBits, value.exponent - kGuardBits};
  }

  // The accumulator's leading exponent moves in steps of four, and it rounds down what it shifts out.
  void accumulate(int64_t sum, int exponent) {
    const int width = kFormat.fraction_bits + kGuardBits;
    const int stepped = ((exponent + width + 3) & ~3) - width - 3;
    const int common = std::max(exponent_, stepped);
    sum_ = (sum_ >> std::min(common - exponent_, 63)) + (sum << 3 >> std::min(common - exponent + 3, 63));
    exponent_ = common;
  }

  [[nodiscard]] uint64_t encoding() const {
    if (plus_infinity_ && minus_infinity_) return kFormat.nan();
    if (plus_infinity_ || minus_infinity_) return kFormat.infinity() | (minus_infinity_ ? kFormat.sign() : 0);
    const Unpacked value{sum_ < 0 || all_negative_, static_cast<uint64_t>(std::abs(sum_)),
                         exponent_ - kFractionBits};
    return numeric::pack(kFormat, value, numeric::Rounding::NearestAway,
                         kFlushes ? numeric::Underflow::Flush : numeric::Underflow::Gradual);
  }

  bool is_srgb_;
  int64_t sum_ = 0;
  int exponent_ = kNoExponent;
  bool all_negative_ = true;
  bool plus_infinity_ = false;
  bool minus_infinity_ = false;
};

template <unsigned kBits>
uint32_t blend_float(const Channel& channel, std::span<const Quad> quads, unsigned index) {
  FloatSum<kBits> sum(channel);
  for (const Quad& quad : quads) sum.add(quad, index);
  return sum.result();
}

}  // namespace

Colour blend(const Format& format, std::span<const Quad> quads) {
  Colour colour{};
  for (unsigned index = 0; index < format.channels; ++index) {
    const Channel channel = format.channel(index);
    const bool is_float = channel.encoding == Encoding::Float || channel.encoding == Encoding::Srgb;
    const auto blend_channel = channel.bits == 32 ? blend_float<32> : blend_float<16>;
    colour[index] = is_float ? blend_channel(channel, quads, index) : blend_fixed(channel, quads, index);
  }
  return colour;
}

}  // namespace heddle::device::texture
