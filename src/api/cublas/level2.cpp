// Level 2 on band, symmetric, Hermitian and triangular matrices, and the updates of low rank.
#include <optional>

#include "api/cublas/handle.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

constexpr auto check = BlasCall::check;

// One triangle of a square matrix: in full storage, as a band, or packed, which has no leading dimension.
struct Triangle {
  [[nodiscard]] Matrix matrix(bool is_unit = false) const {
    if (!leading) return packed(type, address, n);
    const Matrix whole{"A", type, address, n, n, *leading};
    if (!bands) return whole.triangle(option(fill), is_unit);
    const Int none = is_unit ? -1 : 0;
    return fill == CUBLAS_FILL_MODE_LOWER ? whole.band(*bands, none) : whole.band(none, *bands);
  }

  [[nodiscard]] Argument argument(const View& view) const { return leading ? Argument(view) : view.bytes; }
  [[nodiscard]] Argument band_count() const { return bands ? *bands : Argument(); }
  [[nodiscard]] bool fits() const { return !leading || (bands ? *leading > *bands : spans(*leading, n)); }

  [[nodiscard]] Cost cost(double steps = 0) const {
    const double elements = bands ? times(n, *bands + 1) : times(n, n) / 2;
    return cost_of(type, 2 * elements, elements, steps);
  }

  void check_size() const {
    check(n >= 0, "n");
    check(bands.value_or(0) >= 0, "k");
  }

  Type type;
  Fill fill;
  Int n;
  const void* address;
  std::optional<Int> leading;
  std::optional<Int> bands;
};

void symmetric_product(cublasHandle_t handle, std::string_view routine, const Triangle& a, const void* alpha,
                       const void* x, Int incx, const void* beta, void* y, Int incy) {
  const BlasCall call(handle);
  if (a.leading && !a.bands) {  // of which cuBLAS prints nothing
    if (a.n == 0) return;
    require(is_valid(a.fill) && a.n > 0 && a.fits() && incx != 0 && incy != 0);
  }
  check(is_valid(a.fill), "uplo");
  a.check_size();
  check(a.fits() && a.leading != 0, "lda");
  check(incx != 0, "incx");
  check(incy != 0, "incy");
  if (a.n == 0) return;
  const Scalar by = call.scalar("alpha", a.type, alpha);
  const Scalar kept = call.scalar("beta", a.type, beta);
  call.submit(a.cost(), [=](Operands& operands) {
    const Number old_factor = operands.value(kept);
    blas(a.type, routine,
         {option(a.fill), a.n, a.band_count(), operands.value(by), a.argument(operands.read(a.matrix())),
          operands.read(vector("x", a.type, x, a.n, incx)), old_factor,
          operands.accumulate(vector("y", a.type, y, a.n, incy), old_factor)});
  });
}

// A product with a triangular matrix, or with its inverse.
void apply_triangle(cublasHandle_t handle, std::string_view routine, const Triangle& a, Operation trans,
                    Diagonal diag, void* x, Int incx) {
  const BlasCall call(handle);
  check(is_valid(a.fill), "uplo");
  check(is_valid(trans), "trans");
  check(is_valid(diag), "diag");
  a.check_size();
  check(a.fits(), "lda");
  check(incx != 0, "incx");
  if (a.n == 0) return;
  call.submit(a.cost(routine.ends_with("sv") ? kSubstitutionSteps * times(a.n, 1) : 0),
              [=](Operands& operands) {
                blas(a.type, routine,
                     {option(a.fill), option(trans), option(diag), a.n, a.band_count(),
                      a.argument(operands.read(a.matrix(diag == CUBLAS_DIAG_UNIT))),
                      operands.update(vector("x", a.type, x, a.n, incx))});
              });
}

void outer_product(Type type, cublasHandle_t handle, std::string_view routine, Int m, Int n,
                   const void* alpha, const void* x, Int incx, const void* y, Int incy, void* a, Int lda) {
  const BlasCall call(handle);
  check(m >= 0, "m");
  check(n >= 0, "n");
  check(incx != 0, "incx");
  check(incy != 0, "incy");
  check(spans(lda, m), "lda");
  if (m == 0 || n == 0) return;
  const Scalar by = call.scalar("alpha", type, alpha);
  call.submit(cost_of(type, times(m, n), times(m, n, 2)), [=](Operands& operands) {
    blas(type, routine,
         {m, n, operands.value(by), operands.read(vector("x", type, x, m, incx)),
          operands.read(vector("y", type, y, n, incy)), operands.update({"A", type, a, m, n, lda})});
  });
}

// BLAS has no complex syr2, so that is a syr2k with one column.
View as_column(const View& vector) {
  const View column = View::zeros(vector.type, vector.columns);
  blas(vector.type, "?copy", {vector.columns, vector, column.bytes, 1});
  return column;
}

// Of rank two if it has an `incy`.
void symmetric_update(cublasHandle_t handle, std::string_view routine, const Triangle& a, Type alpha_type,
                      const void* alpha, const void* x, Int incx, const void* y = nullptr,
                      std::optional<Int> incy = {}) {
  const BlasCall call(handle);
  check(is_valid(a.fill), "uplo");
  a.check_size();
  check(incx != 0, "incx");
  check(incy != 0, "incy");
  check(a.fits(), "lda");
  if (a.n == 0) return;
  const Scalar factor = call.scalar("alpha", alpha_type, alpha);
  call.submit(a.cost(), [=](Operands& operands) {
    const Number by = operands.value(factor);
    const View first = operands.read(vector("x", a.type, x, a.n, incx));
    const View second = incy ? operands.read(vector("y", a.type, y, a.n, *incy)) : first;
    const View sums = operands.update(a.matrix());
    if (routine == "?syr2" && is_complex(a.type))
      return blas(a.type, "?syr2k",
                  {option(a.fill), 'N', a.n, 1, by, as_column(first), as_column(second), 1.0, sums});
    blas(a.type, routine,
         {option(a.fill), a.n, by, first, only_if(incy.has_value(), second), a.argument(sums)});
  });
}

}  // namespace

void cublas_gbmv(Type type, cublasHandle_t handle, Operation trans, Int m, Int n, Int kl, Int ku,
                 const void* alpha, const void* a, Int lda, const void* x, Int incx, const void* beta,
                 void* y, Int incy) {
  const BlasCall call(handle);
  check(is_valid(trans), "trans");
  check(m >= 0, "m");
  check(n >= 0, "n");
  check(kl >= 0, "kl");
  check(ku >= 0, "ku");
  check(lda > kl && lda - kl > ku, "lda");
  check(incx != 0, "incx");
  check(incy != 0, "incy");
  if (m == 0 || n == 0) return;
  const Scalar by = call.scalar("alpha", type, alpha);
  const Scalar kept = call.scalar("beta", type, beta);
  const bool is_plain = trans == CUBLAS_OP_N;
  call.submit(cost_of(type, times(n, kl + ku + 1), times(n, kl + ku + 1)), [=](Operands& operands) {
    const Number old_factor = operands.value(kept);
    blas(type, "?gbmv",
         {option(trans), m, n, kl, ku, operands.value(by),
          operands.read(Matrix{"A", type, a, m, n, lda}.band(kl, ku)),
          operands.read(vector("x", type, x, is_plain ? n : m, incx)), old_factor,
          operands.accumulate(vector("y", type, y, is_plain ? m : n, incy), old_factor)});
  });
}

void cublas_symv(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* a,
                 Int lda, const void* x, Int incx, const void* beta, void* y, Int incy) {
  symmetric_product(handle, "?symv", {type, uplo, n, a, lda}, alpha, x, incx, beta, y, incy);
}

void cublas_hemv(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* a,
                 Int lda, const void* x, Int incx, const void* beta, void* y, Int incy) {
  symmetric_product(handle, "?hemv", {type, uplo, n, a, lda}, alpha, x, incx, beta, y, incy);
}

void cublas_sbmv(Type type, cublasHandle_t handle, Fill uplo, Int n, Int k, const void* alpha, const void* a,
                 Int lda, const void* x, Int incx, const void* beta, void* y, Int incy) {
  symmetric_product(handle, "?sbmv|?hbmv", {type, uplo, n, a, lda, k}, alpha, x, incx, beta, y, incy);
}

void cublas_spmv(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* a,
                 const void* x, Int incx, const void* beta, void* y, Int incy) {
  symmetric_product(handle, "?spmv|?hpmv", {type, uplo, n, a}, alpha, x, incx, beta, y, incy);
}

void cublas_trmv(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Diagonal diag, Int n,
                 const void* a, Int lda, void* x, Int incx) {
  apply_triangle(handle, "?trmv", {type, uplo, n, a, lda}, trans, diag, x, incx);
}

void cublas_trsv(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Diagonal diag, Int n,
                 const void* a, Int lda, void* x, Int incx) {
  apply_triangle(handle, "?trsv", {type, uplo, n, a, lda}, trans, diag, x, incx);
}

void cublas_tbmv(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Diagonal diag, Int n, Int k,
                 const void* a, Int lda, void* x, Int incx) {
  apply_triangle(handle, "?tbmv", {type, uplo, n, a, lda, k}, trans, diag, x, incx);
}

void cublas_tbsv(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Diagonal diag, Int n, Int k,
                 const void* a, Int lda, void* x, Int incx) {
  apply_triangle(handle, "?tbsv", {type, uplo, n, a, lda, k}, trans, diag, x, incx);
}

void cublas_tpmv(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Diagonal diag, Int n,
                 const void* a, void* x, Int incx) {
  apply_triangle(handle, "?tpmv", {type, uplo, n, a}, trans, diag, x, incx);
}

void cublas_tpsv(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Diagonal diag, Int n,
                 const void* a, void* x, Int incx) {
  apply_triangle(handle, "?tpsv", {type, uplo, n, a}, trans, diag, x, incx);
}

void cublas_ger(Type type, cublasHandle_t handle, Int m, Int n, const void* alpha, const void* x, Int incx,
                const void* y, Int incy, void* a, Int lda) {
  outer_product(type, handle, "?ger|?geru", m, n, alpha, x, incx, y, incy, a, lda);
}

void cublas_gerc(Type type, cublasHandle_t handle, Int m, Int n, const void* alpha, const void* x, Int incx,
                 const void* y, Int incy, void* a, Int lda) {
  outer_product(type, handle, "?gerc", m, n, alpha, x, incx, y, incy, a, lda);
}

void cublas_syr(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* x,
                Int incx, void* a, Int lda) {
  symmetric_update(handle, "?syr", {type, uplo, n, a, lda}, type, alpha, x, incx);
}

void cublas_her(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* x,
                Int incx, void* a, Int lda) {
  symmetric_update(handle, "?her", {type, uplo, n, a, lda}, real_type(type), alpha, x, incx);
}

void cublas_spr(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* x,
                Int incx, void* a) {
  symmetric_update(handle, "?spr|?hpr", {type, uplo, n, a}, real_type(type), alpha, x, incx);
}

void cublas_syr2(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* x,
                 Int incx, const void* y, Int incy, void* a, Int lda) {
  symmetric_update(handle, "?syr2", {type, uplo, n, a, lda}, type, alpha, x, incx, y, incy);
}

void cublas_her2(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* x,
                 Int incx, const void* y, Int incy, void* a, Int lda) {
  symmetric_update(handle, "?her2", {type, uplo, n, a, lda}, type, alpha, x, incx, y, incy);
}

void cublas_spr2(Type type, cublasHandle_t handle, Fill uplo, Int n, const void* alpha, const void* x,
                 Int incx, const void* y, Int incy, void* a) {
  symmetric_update(handle, "?spr2|?hpr2", {type, uplo, n, a}, type, alpha, x, incx, y, incy);
}

}  // namespace heddle::api::math
