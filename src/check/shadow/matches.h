// Compares many values at once, with the host's vector instructions.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace heddle::check {

// A bit for each value that equals `wanted` in the bits of `mask`. There are 8, 16 or 32.
template <class T, size_t kCount>
[[gnu::always_inline]] inline uint32_t matches(const std::array<T, kCount>& values, T wanted,
                                               T mask = ~T{0}) {
  using Values = T __attribute__((ext_vector_type(kCount)));
  using Bits = bool __attribute__((ext_vector_type(kCount)));
  Values all;
  std::memcpy(&all, values.data(), sizeof all);
  const Bits results = __builtin_convertvector((all & mask) == wanted, Bits);
  uint32_t bits = 0;
  std::memcpy(&bits, &results, sizeof results);
  return bits;
}

}  // namespace heddle::check
