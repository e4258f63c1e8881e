#include "api/math/operands.h"

#include <cstring>
#include <utility>

namespace heddle::api::math {

Matrix Matrix::triangle(Part part, bool is_unit) const {
  Matrix result = *this;
  if (part != Part::All) (part == Part::Lower ? result.above : result.below) = is_unit ? -1 : 0;
  return result;
}

Matrix Matrix::band(Int diagonals_below, Int diagonals_above) const {
  Matrix result = *this;
  result.is_band = true;
  result.below = diagonals_below;
  result.above = diagonals_above;
  return result;
}

Matrix Matrix::strided(Int elements_apart) const {
  Matrix result = *this;
  result.stride = elements_apart;
  return result;
}

Matrix Matrix::listed() const {
  Matrix result = *this;
  result.is_listed = true;
  return result;
}

Matrix Matrix::transposed_if(bool is_transposed) const {
  Matrix result = *this;
  if (is_transposed) std::swap(result.rows, result.columns);
  return result;
}

Matrix vector(std::string_view name, Type type, const void* address, Int length, Int increment) {
  Matrix result{name, type, address, 1, length, std::abs(std::max(increment, -INT64_MAX))};
  result.is_reversed = increment < 0;
  return result;
}

Matrix packed(Type type, const void* address, Int n) {
  const Int order = std::min<Int>(n, INT32_MAX);  // no allocation holds more
  return {"AP", type, address, order * (order + 1) / 2};
}

Number Operands::value(const Scalar& scalar) {
  return scalar.place.address != nullptr ? read(scalar.place).at(0) : scalar.value;
}

void Operands::set(const Matrix& result, Number value) {
  if (result.address != nullptr) write(result).set(0, 0, value);
}

View Operands::reach(const Matrix& matrix, Use use) {
  const Int size = size_of(matrix.type);
  auto address = reinterpret_cast<device::Address>(matrix.address);
  if (matrix.is_listed) {
    const View pointer = read(Matrix{matrix.name, CUDA_R_64I, matrix.address}.strided(1));
    std::memcpy(&address, pointer.bytes, sizeof address);
  }
  address += static_cast<uint64_t>(member_) * matrix.stride * size;
  // Band storage is that of a whole matrix whose columns each start one element earlier.
  const Int skew = matrix.is_band ? std::max<Int>(matrix.above, 0) * size : 0;
  std::byte* bytes = memory_.reach({matrix.name, address + skew, size, matrix.rows, matrix.columns,
                                    matrix.leading - (matrix.is_band ? 1 : 0), matrix.below, matrix.above},
                                   use);
  if (bytes == nullptr) {  // nothing is touched, but OpenBLAS may load what it does not use
    View nothing = View::zeros(matrix.type, 1);
    return {matrix.type, nothing.bytes, matrix.rows, matrix.columns, matrix.leading, false, nothing.storage};
  }
  return {matrix.type, bytes - skew, matrix.rows, matrix.columns, matrix.leading, matrix.is_reversed};
}

}  // namespace heddle::api::math
