#include "api/math/view.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace heddle::api::math {
namespace {

void convert(Type to, std::byte* destination, Type from, const std::byte* source, Int count) {
  if (to == from) {
    std::memmove(destination, source, count * size_of(to));
    return;
  }
  constexpr Int kChunk = 512;
  double values[kChunk];
  const Int parts = is_complex(to) ? 2 * count : count;
  for (Int done = 0; done < parts; done += kChunk) {
    const Int some = std::min(kChunk, parts - done);
    decode(real_type(from), source + done * size_of(real_type(from)), some, values);
    encode(real_type(to), values, some, destination + done * size_of(real_type(to)));
  }
}

}  // namespace

View View::zeros(Type type, Int rows, Int columns) {
  // With a column to spare on each side, since some of OpenBLAS's kernels load a little outside a matrix.
  const Int leading = std::max<Int>(rows, 1);
  void* bytes = std::calloc(columns + 2, leading * size_of(type));
  if (bytes == nullptr) throw std::bad_alloc();
  return {type,
          static_cast<std::byte*>(bytes) + leading * size_of(type),
          rows,
          columns,
          leading,
          false,
          {bytes, std::free}};
}

void View::fill(Number value) const {
  for (Int column = 0; column < columns; ++column) {
    for (Int row = 0; row < rows; ++row) set(row, column, value);
  }
}

View View::block(Int row, Int column, Int height, Int width) const {
  return {type, element(row, column), height, width, leading, false, storage};
}

View View::diagonal() const { return {type, bytes, 1, std::min(rows, columns), leading + 1, false, storage}; }

void View::assign(const View& source, Part part) const {
  if (rows == 0 || columns == 0 || (bytes == source.bytes && leading == source.leading)) return;
  if (part == Part::All && leading == rows && source.leading == rows)
    return convert(type, bytes, source.type, source.bytes, rows * columns);
  for (Int column = 0; column < columns; ++column) {
    const Int top = part == Part::Lower ? column : 0;
    const Int bottom = part == Part::Upper ? std::min(column + 1, rows) : rows;
    if (top < bottom)
      convert(type, element(top, column), source.type, source.element(top, column), bottom - top);
  }
}

View View::copy(Type wanted, Part part) const {
  View result = zeros(wanted, rows, columns);
  result.is_reversed = is_reversed;
  result.assign(*this, part);
  return result;
}

}  // namespace heddle::api::math
