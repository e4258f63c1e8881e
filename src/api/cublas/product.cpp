#include "api/cublas/product.h"

#include <bit>
#include <span>

#include "api/math/openblas.h"
#include "device/numeric/convert.h"

namespace heddle::api::math {
namespace {

namespace numeric = device::numeric;

// Of the sums.
Type nominal_type(cublasComputeType_t compute) {
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC: return CUDA_R_16F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9: return CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT: return CUDA_R_64F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC: return CUDA_R_32I;
    default: refuse_argument("computeType");
  }
}

// The fast types of arithmetic let single precision go through the tensor cores.
bool uses_tf32(Type inputs, cublasComputeType_t compute) {
  return real_type(inputs) == CUDA_R_32F &&
         is_one_of(compute,
                   {CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF});
}

View rounded_to_tf32(const View& exact) {
  const View rounded = exact.copy(exact.type);
  const Int words = exact.rows * exact.columns * size_of(exact.type) / size_of(CUDA_R_32F);
  for (uint32_t& word : std::span(reinterpret_cast<uint32_t*>(rounded.bytes), words))
    word = numeric::convert(numeric::kTF32, numeric::kF32, word) << numeric::kTF32Padding;
  return rounded;
}

}  // namespace

bool can_multiply(Type inputs, Type output, cublasComputeType_t compute) {
  switch (nominal_type(compute)) {
    case CUDA_R_16F: return inputs == CUDA_R_16F && output == inputs;
    case CUDA_R_64F: return real_type(inputs) == CUDA_R_64F && output == inputs;
    case CUDA_R_32I: return inputs == CUDA_R_8I && output == CUDA_R_32I;
    default:
      if (is_16_bit_float(inputs)) return output == inputs || output == CUDA_R_32F;
      return is_one_of(real_type(inputs), {CUDA_R_8I, CUDA_R_32F}) && output == working_type(inputs);
  }
}

Type scale_type(cublasComputeType_t compute, Type output) {
  return is_complex(output) ? output : nominal_type(compute);
}

Type sum_type(cublasComputeType_t compute, Type output) { return working_type(scale_type(compute, output)); }

Cost product_cost(Type inputs, cublasComputeType_t compute, Int m, Int n, Int k) {
  Cost cost = cost_of(inputs, times(m, n, k), times(m, k) + times(k, n) + times(m, n));
  if (uses_tf32(inputs, compute)) cost.precision = Cost::Precision::Tf32;
  return cost;
}

void multiply(Operands& operands, cublasComputeType_t compute, Number alpha, const Factor& a, const Factor& b,
              Number beta, const View& sums) {
  const bool is_transposed = a.operation == 'T' || a.operation == 'C';
  const Int depth = alpha == 0.0 ? 0 : is_transposed ? a.matrix.rows : a.matrix.columns;
  if (depth == 0) {
    const Int leading = std::max(sums.rows, sums.columns);
    return blas(
        sums.type, "?gemm",
        {'N', 'N', sums.rows, sums.columns, 0, 0.0, sums.bytes, leading, sums.bytes, leading, beta, sums});
  }
  const auto prepared = [&](const Factor& factor) {
    const View values = operands.read(factor.matrix);
    return uses_tf32(values.type, compute) ? rounded_to_tf32(values) : values.as(sums.type);
  };
  blas(sums.type, "?gemm",
       {a.operation, b.operation, sums.rows, sums.columns, depth, alpha, prepared(a), prepared(b), beta,
        sums});
}

}  // namespace heddle::api::math
