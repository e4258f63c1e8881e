// cuBLAS's additions to BLAS that add, scale or repack matrices.
#include "api/cublas/handle.h"
#include "api/cublas/sum.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

constexpr auto check = BlasCall::check;

Cost repacking_cost(Type type, Fill uplo, Int n, Int lda) {
  check(is_valid(uplo), "uplo");
  check(n >= 0, "n");
  check(spans(lda, n), "lda");
  return cost_of(type, 0, times(n, n));
}

}  // namespace

void cublas_geam(Type type, cublasHandle_t handle, Operation transa, Operation transb, Int m, Int n,
                 const void* alpha, const void* a, Int lda, const void* beta, const void* b, Int ldb, void* c,
                 Int ldc) {
  const BlasCall call(handle);
  check(is_valid(transa), "transa");
  check(is_valid(transb), "transb");
  check(m >= 0, "m");
  check(n >= 0, "n");
  check(spans(lda, transa == CUBLAS_OP_N ? m : n), "lda");
  check(spans(ldb, transb == CUBLAS_OP_N ? m : n), "ldb");
  check(spans(ldc, m), "ldc");
  if (m == 0 || n == 0) return;
  const auto term = [&](std::string_view factor_name, const void* factor, const Matrix& matrix,
                        Operation operation) {
    if (matrix.address == c && (operation != CUBLAS_OP_N || matrix.leading != ldc))
      refuse_argument(matrix.name);
    return Term{
        factor != nullptr ? call.scalar(factor_name, type, factor) : Scalar(),  // null stands for zero
        matrix.transposed_if(operation != CUBLAS_OP_N), option(operation)};
  };
  submit_sum(call.settings.stream, type, term("alpha", alpha, {"A", type, a, m, n, lda}, transa),
             term("beta", beta, {"B", type, b, m, n, ldb}, transb), {"C", type, c, m, n, ldc});
}

void cublas_dgmm(Type type, cublasHandle_t handle, Side mode, Int m, Int n, const void* a, Int lda,
                 const void* x, Int incx, void* c, Int ldc) {
  const BlasCall call(handle);
  check(is_valid(mode), "mode");
  check(m >= 0, "m");
  check(n >= 0, "n");
  check(spans(lda, m), "lda");
  check(spans(ldc, m), "ldc");
  if (m == 0 || n == 0) return;
  const bool scales_rows = mode == CUBLAS_SIDE_LEFT;
  call.submit(cost_of(type, times(m, n), times(m, n, 2)), [=](Operands& operands) {
    const View factors = operands.read(vector("x", type, x, scales_rows ? m : n, incx)).copy(type);
    const View input = operands.read({"A", type, a, m, n, lda});
    const View result = operands.write({"C", type, c, m, n, ldc});
    result.assign(input);
    for (Int i = 0; i < factors.columns; ++i) {
      const Number by = factors.at(0, incx < 0 ? factors.columns - 1 - i : i);
      if (scales_rows) {
        blas(type, "?scal", {n, by, result.element(i, 0), ldc});
      } else {
        blas(type, "?scal", {m, by, result.element(0, i), 1});
      }
    }
  });
}

void cublas_tpttr(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* ap, void* a, Int lda) {
  const BlasCall call(handle);
  call.submit(repacking_cost(type, uplo, n, lda), [=](Operands& operands) {
    lapack(type, "?tpttr",
           {option(uplo), n, operands.read(packed(type, ap, n)).bytes,
            operands.write(Matrix{"A", type, a, n, n, lda}.triangle(option(uplo)))});
  });
}

void cublas_trttp(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* a, Int lda, void* ap) {
  const BlasCall call(handle);
  call.submit(repacking_cost(type, uplo, n, lda), [=](Operands& operands) {
    lapack(type, "?trttp",
           {option(uplo), n, operands.read(Matrix{"A", type, a, n, n, lda}.triangle(option(uplo))),
            operands.write(packed(type, ap, n)).bytes});
  });
}

}  // namespace heddle::api::math
