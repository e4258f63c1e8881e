// C = alpha op(A) + beta op(B), which cuBLAS calls geam and cuBLASLt a transform.
#pragma once

#include "api/math/call.h"

namespace heddle::api::math {

// With a factor of zero, the matrix is not read.
struct Term {
  Scalar factor;
  Matrix matrix;
  char operation = 'N';  // as BLAS's, or R for the conjugate alone
};

void submit_sum(cudaStream_t stream, Type work, const Term& first, const Term& second, const Matrix& result,
                Int batch = 1);

}  // namespace heddle::api::math
