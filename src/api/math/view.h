// A column-major matrix where the host can reach it: an operand of a running call, or a temporary one.
#pragma once

#include <memory>

#include "api/math/type.h"

namespace heddle::api::math {

enum class Part : char { All = 'A', Lower = 'L', Upper = 'U' };

// A strided vector has one row.
struct View {
  static View zeros(Type type, Int rows, Int columns = 1);

  [[nodiscard]] std::byte* element(Int row, Int column = 0) const {
    return bytes + (column * leading + row) * size_of(type);
  }
  [[nodiscard]] Number at(Int row, Int column = 0) const { return load(type, element(row, column)); }
  void set(Int row, Int column, Number value) const { store(type, element(row, column), value); }
  void fill(Number value) const;

  [[nodiscard]] View block(Int row, Int column, Int height, Int width) const;
  [[nodiscard]] View diagonal() const;

  // Copies the elements of a view of its size, and converts them if that has another type.
  void assign(const View& source, Part part = Part::All) const;
  // A temporary with no gaps. Whatever is outside the part is zero.
  [[nodiscard]] View copy(Type wanted, Part part = Part::All) const;
  // Itself if it has that type, and else a copy.
  [[nodiscard]] View as(Type wanted) const { return type == wanted ? *this : copy(wanted); }

  Type type;
  std::byte* bytes;
  Int rows;
  Int columns;
  Int leading;
  bool is_reversed = false;  // a vector whose increment is negative, so that it starts at its last column
  std::shared_ptr<void> storage;
};

}  // namespace heddle::api::math
