// Positive definite and triangular matrices: factors, solves and inverses.
#include "api/cusolver/cholesky.h"

#include <cmath>

#include "api/cusolver/handle.h"
#include "api/math/lu.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

constexpr double kStepsPerColumn = 0.2;

Cost triangle_cost(Type type, Int n) {
  return cost_of(type, times(n, n, n) / 6, times(n, n), kStepsPerColumn * times(n, 1));
}

// For a routine that overwrites a triangle.
void transform(const SolverCall& call, Type type, Fill uplo, Int n, void* a, Int lda,
               Int (*routine)(Part, const View&)) {
  call.check(is_valid(uplo), "uplo");
  call.check(n >= 0, "n");
  call.check(spans(lda, n), "lda");
  call.submit(triangle_cost(type, n), n, [=](Operands& operands) {
    return routine(option(uplo), operands.update(half_of("A", type, a, uplo, n, lda)));
  });
}

// As on the card, a singular factor gives infinities and no code.
Int invert_definite(Part part, const View& a) {
  if (lapack(a.type, "?potri", {part, a.rows, a}) != 0) a.diagonal().fill(NAN);
  return 0;
}

Int multiply_by_adjoint(Part part, const View& a) { return lapack(a.type, "?lauum", {part, a.rows, a}); }

Int solve(Operands& operands, Fill uplo, const Matrix& a, const Matrix& b) {
  return lapack(a.type, "?potrs", {option(uplo), b.rows, b.columns, operands.read(a), operands.update(b)});
}

// The batched functions leave a bad parameter's position with no minus sign.
void check_batched(const SolverCall& call, bool is_valid, std::string_view parameter) {
  if (is_valid) return;
  call.report(call.position(parameter));
  refuse_argument(parameter);
}

// On the card they also fill the other triangle with the factor's adjoint.
void mirror(Operands& operands, Fill uplo, const View& factor, const Matrix& whole) {
  const Part other = uplo == CUBLAS_FILL_MODE_LOWER ? Part::Upper : Part::Lower;
  operands.write(whole.triangle(other))
      .assign(transformed(factor.copy(factor.type, option(uplo)), 'C'), other);
}

}  // namespace

Int factorize_definite(Part part, const View& a) {
  const Int info = lapack(a.type, "?potrf", {part, a.rows, a});
  // OpenBLAS takes a NaN for positive.
  for (Int i = 0; i < (info != 0 ? info : a.rows); ++i) {
    if (std::isnan(a.at(i, i).real())) return i + 1;
  }
  return info;
}

void cusolverDn_potrf(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, void* a, Int lda, void* work,
                      Int lwork, int* info) {
  transform({handle, info, {type, work, lwork}}, type, uplo, n, a, lda, factorize_definite);
}

void cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t, Fill uplo, Int n, Type type, void* a,
                      Int lda, Type, void* work, size_t work_bytes, void*, size_t, int* info) {
  const SolverCall call(handle, info, {work, work_bytes});
  call.check_types(type);
  transform(call, type, uplo, n, a, lda, factorize_definite);
}

void cusolverDn_potri(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, void* a, Int lda, void* work,
                      Int lwork, int* info) {
  transform({handle, info, {type, work, lwork}}, type, uplo, n, a, lda, invert_definite);
}

void cusolverDn_lauum(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, void* a, Int lda, void* work,
                      Int lwork, int* info) {
  transform({handle, info, {type, work, lwork}}, type, uplo, n, a, lda, multiply_by_adjoint);
}

void cusolverDnXpotrs(cusolverDnHandle_t handle, cusolverDnParams_t, Fill uplo, Int n, Int nrhs, Type type,
                      const void* a, Int lda, Type b_type, void* b, Int ldb, int* info) {
  const SolverCall call(handle, info);
  call.check_types(type, b_type == type);
  call.check(is_valid(uplo), "uplo");
  call.check(n >= 0, "n");
  call.check(nrhs >= 0, "nrhs");
  call.check(spans(lda, n), "lda");
  call.check(spans(ldb, n), "ldb");
  call.submit(solve_cost(type, n, nrhs), n, [=](Operands& operands) {
    return solve(operands, uplo, half_of("A", type, a, uplo, n, lda), {"B", type, b, n, nrhs, ldb});
  });
}

void cusolverDn_potrs(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, Int nrhs, const void* a,
                      Int lda, void* b, Int ldb, int* info) {
  math::cusolverDnXpotrs(handle, nullptr, uplo, n, nrhs, type, a, lda, type, b, ldb, info);
}

void cusolverDn_potrfBatched(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, void* a, Int lda,
                             int* infos, Int count) {
  const SolverCall call(handle, infos);
  if (count <= 0) refuse_argument("batchSize");
  check_batched(call, is_valid(uplo), "uplo");
  check_batched(call, n >= 0, "n");
  check_batched(call, n == 0 || spans(lda, n), "lda");
  const auto factorize = [=](Operands& operands) {
    if (n == 0) return Int{0};
    const Matrix whole = Matrix{"A", type, a, n, n, lda}.listed();
    const View factor = operands.update(whole.triangle(option(uplo)));
    const Int info = factorize_definite(option(uplo), factor);
    if (uplo == CUBLAS_FILL_MODE_UPPER) mirror(operands, uplo, factor, whole);
    return info;
  };
  call.submit(triangle_cost(type, n), n, factorize, count);
}

void cusolverDn_potrsBatched(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, Int nrhs, void* a,
                             Int lda, void* b, Int ldb, int* info, Int count) {
  const SolverCall call(handle, info);
  check_batched(call, is_valid(uplo), "uplo");
  check_batched(call, n >= 0, "n");
  check_batched(call, nrhs == 1, "nrhs");
  check_batched(call, lda >= n, "lda");
  check_batched(call, ldb >= n, "ldb");
  check_batched(call, count > 0, "batchsize");
  call.report(0);  // for the whole batch
  if (n == 0) return;
  const auto arithmetic = [=](Operands& operands) {
    const Matrix whole = Matrix{"A", type, a, n, n, lda}.listed();
    mirror(operands, uplo, operands.read(whole.triangle(option(uplo))), whole);
    return solve(operands, uplo, whole, Matrix{"B", type, b, n, 1, ldb}.listed());
  };
  SolverCall(handle, nullptr).submit(solve_cost(type, n, 1), n, arithmetic, count);
}

void cusolverDnXtrtri(cusolverDnHandle_t handle, Fill uplo, Diagonal diag, Int n, Type type, void* a, Int lda,
                      void* work, size_t work_bytes, void*, size_t, int* info) {
  const SolverCall call(handle, info, {work, work_bytes}, Numbering::Declared);
  require_supported(is_working_type(type));
  call.check(is_valid(uplo), "uplo");
  call.check(is_valid(diag), "diag");
  call.check(n >= 0, "n");
  call.check(spans(lda, n), "lda");
  call.submit(triangle_cost(type, n), n, [=](Operands& operands) {
    const Matrix whole{"A", type, a, n, n, lda};
    operands.read(whole.triangle(option(uplo), diag == CUBLAS_DIAG_UNIT));
    const View values = operands.write(whole.triangle(option(uplo)));
    if (diag == CUBLAS_DIAG_UNIT) values.diagonal().fill(1);  // as the card does
    const Int zero = first_zero_on_diagonal(values);
    return zero != 0 ? zero : lapack(type, "?trtri", {option(uplo), option(diag), n, values});
  });
}

}  // namespace heddle::api::math
