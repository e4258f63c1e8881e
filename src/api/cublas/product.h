// The general matrix product in all its mixtures of types, which cuBLAS and cuBLASLt share.
#pragma once

#include "api/math/call.h"

namespace heddle::api::math {

// Whether the card multiplies matrices of the first type into one of the second, with that arithmetic.
bool can_multiply(Type inputs, Type output, cublasComputeType_t compute);

// Of alpha and beta.
Type scale_type(cublasComputeType_t compute, Type output);

// The type that OpenBLAS adds up the products in.
Type sum_type(cublasComputeType_t compute, Type output);

Cost product_cost(Type inputs, cublasComputeType_t compute, Int m, Int n, Int k);

struct Factor {
  Matrix matrix;
  char operation;  // as BLAS's, or R for the conjugate alone
};

// sums = alpha op(a) op(b) + beta sums. With an alpha of zero, the factors are not read.
void multiply(Operands& operands, cublasComputeType_t compute, Number alpha, const Factor& a, const Factor& b,
              Number beta, const View& sums);

}  // namespace heddle::api::math
