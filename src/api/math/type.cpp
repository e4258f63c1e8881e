#include "api/math/type.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "device/numeric/convert.h"

namespace heddle::api::math {
namespace {

namespace numeric = device::numeric;

template <class Word>
struct Native {
  using Bits = Word;
  static double decode(Bits bits) { return static_cast<double>(bits); }
  static Bits encode(double value) {
    if constexpr (std::is_floating_point_v<Bits>) {
      return static_cast<Bits>(value);
    } else {
      const int64_t whole = std::llrint(value);
      return static_cast<Bits>(sizeof(Bits) == 1 ? std::clamp<int64_t>(whole, INT8_MIN, INT8_MAX) : whole);
    }
  }
};

template <class Word, const numeric::Format& kFormat>
struct Narrow {
  using Bits = Word;
  static double decode(Bits bits) { return numeric::to_double(kFormat, bits); }
  static Bits encode(double value) {
    return sizeof(Bits) == 1 ? numeric::convert_finite(kFormat, numeric::kF64, std::bit_cast<uint64_t>(value))
                             : numeric::from_double(kFormat, value);
  }
};

void with_codec(Type type, const auto& use) {
  switch (type) {
    case CUDA_R_32F: return use(Native<float>());
    case CUDA_R_64F: return use(Native<double>());
    case CUDA_R_8I: return use(Native<int8_t>());
    case CUDA_R_32I: return use(Native<int32_t>());
    case CUDA_R_64I: return use(Native<int64_t>());
    case CUDA_R_16F: return use(Narrow<uint16_t, numeric::kF16>());
    case CUDA_R_16BF: return use(Narrow<uint16_t, numeric::kBF16>());
    case CUDA_R_8F_E4M3: return use(Narrow<uint8_t, numeric::kE4M3>());
    case CUDA_R_8F_E5M2: return use(Narrow<uint8_t, numeric::kE5M2>());
    default: return;
  }
}

}  // namespace

Int size_of(Type type) {
  Int size = 0;
  with_codec(real_type(type), [&]<class Codec>(Codec) { size = sizeof(typename Codec::Bits); });
  return is_complex(type) ? 2 * size : size;
}

Type real_type(Type type) {
  switch (type) {
    case CUDA_C_8I: return CUDA_R_8I;
    case CUDA_C_32F: return CUDA_R_32F;
    case CUDA_C_64F: return CUDA_R_64F;
    default: return type;
  }
}

Type working_type(Type type) {
  if (real_type(type) == CUDA_R_64F) return type;
  if (type == CUDA_R_32I) return CUDA_R_64F;  // which is exact for sums of products of bytes
  return is_complex(type) ? CUDA_C_32F : CUDA_R_32F;
}

void decode(Type type, const std::byte* bytes, Int count, double* values) {
  with_codec(type, [=]<class Codec>(Codec) {
    for (Int i = 0; i < count; ++i) {
      typename Codec::Bits bits;
      std::memcpy(&bits, bytes + i * sizeof bits, sizeof bits);
      values[i] = Codec::decode(bits);
    }
  });
}

void encode(Type type, const double* values, Int count, std::byte* bytes) {
  with_codec(type, [=]<class Codec>(Codec) {
    for (Int i = 0; i < count; ++i) {
      const typename Codec::Bits bits = Codec::encode(values[i]);
      std::memcpy(bytes + i * sizeof bits, &bits, sizeof bits);
    }
  });
}

Number load(Type type, const void* element) {
  double parts[2] = {};
  decode(real_type(type), static_cast<const std::byte*>(element), is_complex(type) ? 2 : 1, parts);
  return {parts[0], parts[1]};
}

void store(Type type, void* element, Number value) {
  const double parts[] = {value.real(), value.imag()};
  encode(real_type(type), parts, is_complex(type) ? 2 : 1, static_cast<std::byte*>(element));
}

}  // namespace heddle::api::math
