// cuBLASLt's descriptors. Each is a set of attributes in a few bytes, which may be the program's own.
#pragma once

#include <cublasLt.h>

#include <span>

#include "api/math/call.h"

namespace heddle::api::math {

enum class Described : uint8_t { Layout, Matmul, Transform, Preference, Algorithm };

class Descriptor {
 public:
  // Refuses if it is not an initialised descriptor of that kind.
  Descriptor(Described kind, const void* storage);
  // Gives every attribute its default.
  static Descriptor initialize(Described kind, void* storage, size_t size);

  // Of an attribute that is an integer, an enumeration or a pointer.
  [[nodiscard]] Int get(int attribute) const;
  template <class T>
  [[nodiscard]] T get(int attribute) const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(get(attribute));
    } else {
      return static_cast<T>(get(attribute));
    }
  }
  void set(int attribute, Int value) const;

  // As the API's GetAttribute and SetAttribute.
  void read(int attribute, void* value, size_t size, size_t* size_written) const;
  void write(int attribute, const void* value, size_t size) const;

 private:
  [[nodiscard]] std::span<std::byte> bytes_of(int attribute) const;

  Described kind_;
  std::byte* storage_;
};

// What a matrix layout says.
struct Layout {
  Layout(std::string_view name, const void* address, cublasLtMatrixLayout_t descriptor);

  [[nodiscard]] Int rows(Operation operation = CUBLAS_OP_N) const {
    return is_row_major == (operation == CUBLAS_OP_N) ? stored.columns : stored.rows;
  }
  [[nodiscard]] Int columns(Operation operation = CUBLAS_OP_N) const {
    return is_row_major == (operation == CUBLAS_OP_N) ? stored.rows : stored.columns;
  }
  // What BLAS must do to the stored matrix for that operation on the one that it stands for.
  [[nodiscard]] char option(Operation operation) const;

  Matrix stored;  // a row-major matrix is stored as its transpose is
  bool is_row_major;
  Int count;
};

}  // namespace heddle::api::math
