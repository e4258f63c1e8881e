// What cuBLASLt does to a product before it stores it: a bias, an activation, or their gradients.
#pragma once

#include "api/cublas/product.h"
#include "api/cublaslt/descriptors.h"

namespace heddle::api::math {

class Epilogue {
 public:
  // Refuses what no kernel of the card's does.
  Epilogue(const Descriptor& matmul, Type inputs, const Layout& d);

  [[nodiscard]] bool is_none() const { return kind_ == CUBLASLT_EPILOGUE_DEFAULT; }
  [[nodiscard]] bool is(cublasLtEpilogue_t kind) const { return kind_ == kind; }
  [[nodiscard]] bool has_bias() const;

  // Only a call needs them, and not a search for its algorithm.
  void check_pointers() const;

  void apply(Operands& operands, const Factor& a, const Factor& b, const View& sums) const;

 private:
  [[nodiscard]] bool has(int flags) const { return (kind_ & flags) != 0; }
  void apply_relu(Operands& operands, const View& sums) const;
  void apply_gelu(Operands& operands, const View& sums) const;
  void store_row_sums(Operands& operands, const View& matrix, char operation) const;

  int kind_;
  Matrix bias_;
  Matrix auxiliary_;  // GELU's input, or a bit for each element that ReLU let through
};

}  // namespace heddle::api::math
