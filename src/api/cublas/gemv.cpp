// Products of a general matrix and a vector. cuBLAS checks less of these than BLAS does, and prints nothing.
#include "api/cublas/handle.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

struct Batch {
  Int count = 1;
  Spread a, x, y;
};

// BLAS takes no increment of zero.
View for_blas(const View& vector, Type work) {
  return vector.leading == 0 ? vector.copy(work) : vector.as(work);
}

void gemv(Type type, Type y_type, cublasHandle_t handle, Operation trans, Int m, Int n, const void* alpha,
          const void* a, Int lda, const void* x, Int incx, const void* beta, const void* y, Int incy,
          const Batch& batch) {
  const BlasCall call(handle);
  if (m <= 0 || n <= 0 || batch.count == 0) return;
  if (!is_valid(trans)) refuse_argument("trans");
  if (!spans(lda, m)) refuse_argument("lda");
  require(batch.count > 0, CUDA_ERROR_LAUNCH_FAILED);
  const Type work = working_type(type);
  const Scalar product_factor = call.scalar("alpha", work, alpha);
  const Scalar old_factor = call.scalar("beta", work, beta);
  const bool is_plain = trans == CUBLAS_OP_N;
  const auto multiply = [=](Operands& operands) {
    const Number by = operands.value(product_factor);
    const Number kept = operands.value(old_factor);
    const View result = operands.accumulate(batch.y.of(vector("y", y_type, y, is_plain ? m : n, incy)), kept);
    const View sums = for_blas(result, work);
    if (kept == 0.0) sums.fill(0);
    if (by == 0.0) {
      blas(work, "?scal", {sums.columns, kept, sums.bytes, sums.leading});
    } else {
      const View matrix = operands.read(batch.a.of({"A", type, a, m, n, lda})).as(work);
      const View input =
          for_blas(operands.read(batch.x.of(vector("x", type, x, is_plain ? n : m, incx))), work);
      blas(work, "?gemv", {option(trans), m, n, by, matrix, input, kept, sums});
    }
    result.assign(sums);
  };
  call.submit(cost_of(type, times(m, n), times(m, n)), multiply, batch.count);
}

}  // namespace

void cublas_gemv(Type type, cublasHandle_t handle, Operation trans, Int m, Int n, const void* alpha,
                 const void* a, Int lda, const void* x, Int incx, const void* beta, void* y, Int incy) {
  gemv(type, type, handle, trans, m, n, alpha, a, lda, x, incx, beta, y, incy, {});
}

void cublas_gemvBatched(Type type, Type y_type, cublasHandle_t handle, Operation trans, Int m, Int n,
                        const void* alpha, const void* a, Int lda, const void* x, Int incx, const void* beta,
                        const void* y, Int incy, Int count) {
  gemv(type, y_type, handle, trans, m, n, alpha, a, lda, x, incx, beta, y, incy,
       {count, kListed, kListed, kListed});
}

void cublas_gemvStridedBatched(Type type, Type y_type, cublasHandle_t handle, Operation trans, Int m, Int n,
                               const void* alpha, const void* a, Int lda, Int a_stride, const void* x,
                               Int incx, Int x_stride, const void* beta, void* y, Int incy, Int y_stride,
                               Int count) {
  gemv(type, y_type, handle, trans, m, n, alpha, a, lda, x, incx, beta, y, incy,
       {count, {a_stride}, {x_stride}, {y_stride}});
}

}  // namespace heddle::api::math
