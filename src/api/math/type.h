// The libraries' element types. A type is a value here, so that one definition of a routine serves every
// precision, and also the functions that are told their types.
#pragma once

#include <library_types.h>

#include <complex>
#include <cstddef>
#include <cstdint>

namespace heddle::api::math {

using Int = int64_t;  // of every size, in both of cuBLAS's interfaces and in OpenBLAS
using Type = cudaDataType;
using Number = std::complex<double>;  // holds an element of any type

// Zero for a type that Heddle does not know.
Int size_of(Type type);
// Of its real and imaginary parts.
Type real_type(Type type);
inline bool is_complex(Type type) { return real_type(type) != type; }
// The type that OpenBLAS computes on it in: one of S, D, C and Z.
Type working_type(Type type);
inline bool is_working_type(Type type) { return working_type(type) == type; }
inline bool is_16_bit_float(Type type) { return type == CUDA_R_16F || type == CUDA_R_16BF; }
inline bool is_8_bit_float(Type type) { return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2; }

// For runs of a real type. Rounding is to nearest. The 8-bit types saturate, and 32-bit integers wrap.
void decode(Type type, const std::byte* bytes, Int count, double* values);
void encode(Type type, const double* values, Int count, std::byte* bytes);

Number load(Type type, const void* element);
void store(Type type, void* element, Number value);

// A parameter that points to integers of either width.
struct Integers {
  Integers(const int* first) : type(CUDA_R_32I), address(first) {}
  Integers(const int64_t* first) : type(CUDA_R_64I), address(first) {}

  Type type;
  const void* address;
};

}  // namespace heddle::api::math
