#include "device/texture/format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "device/numeric/convert.h"

namespace heddle::device::texture {
namespace {

using numeric::kF16;
using numeric::kF32;

// Zero for the channels that there are not. Filled in by a loop, the result would have to go through memory.
Texel for_channels(unsigned channels, auto value_of) {
  const auto of = [&](unsigned index) -> uint32_t { return index < channels ? value_of(index) : 0; };
  return {of(0), of(1), of(2), of(3)};
}

template <class Stored>
Texel load_as(const std::byte* from, unsigned channels) {
  return for_channels(channels, [&](unsigned index) {
    Stored value;
    std::memcpy(&value, from + index * sizeof value, sizeof value);
    return static_cast<uint32_t>(+value);
  });
}

float clamped(uint32_t bits, float least) {
  const auto value = std::bit_cast<float>(bits);
  return std::isnan(value) ? 0 : std::clamp(value, least, 1.0F);
}

// The card keeps four bits more than it needs, scales them, and rounds halves toward zero.
uint32_t normalize(uint32_t bits, const Channel& channel) {
  const float value = clamped(bits, channel.is_signed() ? -1 : 0);
  const uint64_t unit = (uint64_t{channel.largest()} + 1) * 16;
  const auto fixed = static_cast<uint64_t>(std::abs(value) * static_cast<float>(unit));
  const auto magnitude = static_cast<uint32_t>((fixed * channel.largest() + unit / 2 - 1) / unit);
  return value < 0 ? 0 - magnitude : magnitude;
}

// The two curves of IEC 61966-2-1.
double srgb_to_linear(uint32_t code) {
  const double value = code / 255.0;
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

uint32_t linear_to_srgb(double value) {
  return std::lround(255 * (value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055));
}

}  // namespace

LinearLight decode_srgb(uint32_t code) {
  static const auto table = [] {
    std::array<LinearLight, 256> entries{};
    for (uint32_t each = 0; each < entries.size(); ++each) {
      // Each run of eight codes shares the exponent of its last.
      const int exponent = std::max(std::ilogb(srgb_to_linear(each | 7)) - 7, -14);
      entries[each] = {static_cast<uint32_t>(std::lround(std::ldexp(srgb_to_linear(each), -exponent))),
                       exponent};
    }
    return entries;
  }();
  return table[code];
}

uint32_t Channel::to_register(uint32_t stored) const {
  switch (encoding) {
    case Encoding::Float:
      if (bits == 32) return stored;
      if (kF16.is_nan(stored)) return (stored & kF16.sign()) << 16 | kF32.infinity() | (stored & 0x3ff) << 13;
      return numeric::convert(kF32, kF16, stored);
    case Encoding::Unorm:
    case Encoding::Snorm: {
      if (bits == 2) return Channel{encoding, 16}.to_register(stored);
      const auto whole = static_cast<int32_t>(bits == 10 ? stored >> 6 : stored);
      const float value = static_cast<float>(whole) / static_cast<float>(largest());
      return std::bit_cast<uint32_t>(std::max(value, -1.0F));
    }
    case Encoding::Srgb: {
      const LinearLight light = decode_srgb(stored);
      return numeric::pack(kF32, {false, light.significand, light.exponent}, numeric::Rounding::NearestEven);
    }
    default: return stored;
  }
}

uint32_t Channel::from_register(uint32_t value) const {
  switch (encoding) {
    case Encoding::Unsigned: return std::min(value, largest());
    case Encoding::Signed: {
      const auto most = static_cast<int32_t>(largest());
      return std::clamp(static_cast<int32_t>(value), -most - 1, most);
    }
    case Encoding::Float:
      if (bits == 32) return value;
      return kF32.is_nan(value) ? numeric::convert_nan(kF16, kF32, value)
                                : numeric::convert(kF16, kF32, value, numeric::Rounding::TowardZero);
    case Encoding::Srgb: return linear_to_srgb(clamped(value, 0));
    default:
      // A two-bit alpha is chosen by the first four bits of the fraction.
      if (bits == 2) return (static_cast<uint32_t>(clamped(value, 0) * 16) + 2) / 5 * 0x5555;
      return normalize(value, *this) << (bits == 10 ? 6 : 0);
  }
}

uint32_t Channel::from_border(uint32_t value) const {
  if (!is_integer()) return Channel{encoding, bits == 10 || bits == 2 ? 16 : bits}.from_register(value);
  const unsigned spare = 32 - bits;
  return is_signed() ? static_cast<int32_t>(value << spare) >> spare : value & largest();
}

Texel Format::load(const std::byte* from) const {
  const bool is_signed = channel(0).is_signed();
  switch (bits) {
    case 8: return is_signed ? load_as<int8_t>(from, channels) : load_as<uint8_t>(from, channels);
    case 16: return is_signed ? load_as<int16_t>(from, channels) : load_as<uint16_t>(from, channels);
    case 32: return load_as<uint32_t>(from, channels);
    default: {
      const uint32_t word = load_as<uint32_t>(from, 1)[0];
      const auto widen = [&](unsigned shift) { return (word >> shift & 0x3ff) * 0x401 >> 4; };
      return {widen(0), widen(10), widen(20), (word >> 30) * 0x5555};
    }
  }
}

void Format::store(std::byte* to, const Texel& texel) const {
  if (bits == 10) {
    const uint32_t word = texel[0] >> 6 | texel[1] >> 6 << 10 | texel[2] >> 6 << 20 | texel[3] >> 14 << 30;
    std::memcpy(to, &word, sizeof word);
    return;
  }
  for (size_t index = 0; index < channels; ++index)
    std::memcpy(to + index * bits / 8, &texel[index], bits / 8);
}

Colour Format::to_colour(const Texel& texel) const {
  return for_channels(channels, [&](unsigned index) { return channel(index).to_register(texel[index]); });
}

}  // namespace heddle::device::texture
