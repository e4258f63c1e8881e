// Calls into BLAS and LAPACK. They are in a module of their own, which is loaded at the first such call.
//
// A routine is named by a pattern: ? stands for the precision's letter, # for that of its real part, and
// what follows a | is the name for complex types, as in "?orgqr|?ungqr".
#pragma once

#include <initializer_list>
#include <string_view>

#include "api/math/view.h"

namespace heddle::api::math {

// An array that LAPACK is asked the size of. It is two arguments: itself and its length.
enum class Workspace : uint8_t { Elements, Reals, Integers };

// Fortran takes the address of each.
class Argument {
 public:
  Argument() = default;  // is left out
  Argument(Int value) : kind_(Kind::Integer), integer_(value) {}
  Argument(int value) : Argument(Int{value}) {}
  Argument(char option) : kind_(Kind::Option), integer_(option) {}
  Argument(Part part) : Argument(static_cast<char>(part)) {}
  Argument(Number value) : kind_(Kind::Element), number_(value) {}
  Argument(double value) : Argument(Number(value)) {}
  Argument(std::byte* array) : kind_(Kind::Array), array_(array) {}
  // Two arguments: the array, and its leading dimension or increment.
  Argument(const View& view)
      : kind_(Kind::Strided), integer_(view.is_reversed ? -view.leading : view.leading), array_(view.bytes) {}
  Argument(Workspace workspace) : kind_(Kind::Work), integer_(static_cast<Int>(workspace)) {}

 private:
  friend class Invocation;
  enum class Kind : uint8_t { Absent, Integer, Option, Element, Array, Strided, Work };

  Kind kind_ = Kind::Absent;
  Int integer_ = 0;
  Number number_;
  std::byte* array_ = nullptr;
};

using Arguments = std::initializer_list<Argument>;

inline Argument only_if(bool is_wanted, const Argument& argument) {
  return is_wanted ? argument : Argument();
}

void blas(Type type, std::string_view routine, Arguments arguments);

// For the functions of BLAS, by what they return.
double blas_real(Type type, std::string_view routine, Arguments arguments);
Number blas_number(Type type, std::string_view routine, Arguments arguments);
Int blas_index(Type type, std::string_view routine, Arguments arguments);

// Adds the last argument, `info`, and returns it.
Int lapack(Type type, std::string_view routine, Arguments arguments);

// A temporary that holds alpha op(source), where `operation` is N, T, C, or R for the conjugate alone.
View transformed(const View& source, char operation, Number alpha = 1);

bool is_finite(const View& matrix);

}  // namespace heddle::api::math
