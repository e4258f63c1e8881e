// The operands of a library call as the program gave them, and how the running call reaches them.
#pragma once

#include <string_view>

#include "api/math/view.h"
#include "driver/stream/library_call.h"

namespace heddle::api::math {

struct Matrix {
  // Only that triangle is touched, and without the diagonal if that is taken to be ones.
  [[nodiscard]] Matrix triangle(Part part, bool is_unit = false) const;
  // In BLAS's band storage.
  [[nodiscard]] Matrix band(Int diagonals_below, Int diagonals_above) const;
  // The first of a batch.
  [[nodiscard]] Matrix strided(Int elements_apart) const;
  // The address is that of an array of pointers to a batch.
  [[nodiscard]] Matrix listed() const;
  [[nodiscard]] Matrix transposed_if(bool is_transposed) const;

  std::string_view name;
  Type type;
  const void* address;
  Int rows = 1;
  Int columns = 1;
  Int leading = rows;
  Int below = driver::Operand::kAll;
  Int above = driver::Operand::kAll;
  Int stride = 0;
  bool is_listed = false;
  bool is_band = false;
  bool is_reversed = false;
};

Matrix vector(std::string_view name, Type type, const void* address, Int length, Int increment);

// A triangle of order n, with no gaps between its columns.
Matrix packed(Type type, const void* address, Int n);

// How a function's operand is spread over a batch.
struct Spread {
  [[nodiscard]] Matrix of(const Matrix& first) const {
    return is_listed ? first.listed() : first.strided(stride);
  }

  Int stride = 0;
  bool is_listed = false;
};

inline constexpr Spread kListed{.is_listed = true};

// A factor such as alpha. One in the host's memory is read during the call, and then has no address.
struct Scalar {
  Matrix place;
  Number value;
};

// Each of these checks the operand of the current member of the batch, and tells any observer.
class Operands {
 public:
  Operands(driver::LibraryMemory& memory, Int member) : memory_(memory), member_(member) {}

  View read(const Matrix& matrix) { return reach(matrix, Use::Read); }
  View write(const Matrix& matrix) { return reach(matrix, Use::Write); }
  View update(const Matrix& matrix) { return reach(matrix, Use::Update); }
  View carry(const Matrix& matrix) { return reach(matrix, Use::Carry); }
  View scratch(const Matrix& matrix) { return reach(matrix, Use::Scratch); }
  // For a result that is added to `beta` times what was there, which with zero is not read.
  View accumulate(const Matrix& matrix, Number beta) { return beta == 0.0 ? write(matrix) : update(matrix); }

  Number value(const Scalar& scalar);
  // Unless the program gave a null pointer for it.
  void set(const Matrix& result, Number value);

 private:
  using Use = driver::Operand::Use;

  View reach(const Matrix& matrix, Use use);

  driver::LibraryMemory& memory_;
  Int member_;
};

}  // namespace heddle::api::math
