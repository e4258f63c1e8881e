// General and indefinite systems: LU and LDL' factors, and the solves with them.
#include "api/math/lu.h"

#include "api/cusolver/handle.h"
#include "api/math/openblas.h"
#include "device/fault.h"

namespace heddle::api::math {
namespace {

Matrix pivots_at(Integers pivots, Int count) { return {"ipiv", pivots.type, pivots.address, count}; }

void factorize(const SolverCall& call, Type type, Int m, Int n, void* a, Int lda, Integers pivots) {
  call.check(m >= 0, "m");
  call.check(n >= 0, "n");
  if (!spans(lda, m)) return call.report(-call.position("lda"));  // and yet succeeds, on the card
  call.submit(lu_cost(type, m, n), 1, [=](Operands& operands) {
    return factorize_lu(operands, operands.update({"A", type, a, m, n, lda}),
                        pivots_at(pivots, std::min(m, n)), ComplexPivot::SumOfParts);
  });
}

// Negative pivots stand for blocks of two rows, so they come in pairs.
void check_pairs(const View& pivots) {
  for (Int i = 0; i < pivots.rows; ++i) {
    if (pivots.at(i).real() > 0) continue;
    if (++i == pivots.rows || pivots.at(i).real() > 0)
      throw device::Fault(device::FaultKind::IllegalAddress, 0, "a negative pivot is not one of a pair");
  }
}

// The solvers that refine have a status of their own for a bad argument.
void check_refining(const SolverCall& call, bool is_valid, std::string_view parameter) {
  if (is_valid) return;
  call.report(-call.position(parameter));
  refuse(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION);
}

// Solves in the full precision, so nothing is left to refine. As on the card, a square A stays as it is.
void solve_refining(const SolverCall& call, const Matrix& a, const Matrix& b, const Matrix& x,
                    const int* pivots, bool is_square, int* iterations) {
  check_refining(call, is_square || a.rows >= 0, "m");
  check_refining(call, a.columns >= 0 && a.columns <= a.rows, "n");
  check_refining(call, b.columns >= 0, "nrhs");
  check_refining(call, spans(a.leading, a.rows), "ldda");
  check_refining(call, spans(b.leading, b.rows), "lddb");
  check_refining(call, spans(x.leading, x.rows), "lddx");
  if (x.rows == 0 || x.columns == 0) return;
  deref(iterations) = 0;
  call.submit(lu_cost(a.type, a.rows, a.columns), a.rows, [=](Operands& operands) {
    const View factors = is_square ? operands.read(a).copy(a.type) : operands.update(a);
    const View sides = operands.read(b).copy(a.type);
    if (is_square) {
      const View chosen = View::zeros(CUDA_R_64I, a.rows);
      lapack(a.type, "?getrf", {a.rows, a.rows, factors, chosen.bytes});
      lapack(a.type, "?getrs", {'N', a.rows, b.columns, factors, chosen.bytes, sides});
      if (pivots != nullptr) operands.write(pivots_at(pivots, a.rows)).assign(chosen);
    } else {
      lapack(a.type, "?gels", {'N', a.rows, a.columns, b.columns, factors, sides, Workspace::Elements});
    }
    operands.write(x).assign(sides);
    return 0;  // even for a singular matrix, on the card
  });
  call.wait();
}

}  // namespace

void cusolverDn_getrf(Type type, cusolverDnHandle_t handle, Int m, Int n, void* a, Int lda, void* work,
                      int* pivots, int* info) {
  factorize({handle, info, {type, work, INT32_MAX}}, type, m, n, a, lda, pivots);
}

void cusolverDnXgetrf(cusolverDnHandle_t handle, cusolverDnParams_t, Int m, Int n, Type type, void* a,
                      Int lda, int64_t* pivots, Type, void* work, size_t work_bytes, void*, size_t,
                      int* info) {
  const SolverCall call(handle, info, {work, work_bytes});
  call.check_types(type);
  factorize(call, type, m, n, a, lda, pivots);
}

void cusolverDnXgetrs(cusolverDnHandle_t handle, cusolverDnParams_t, Operation trans, Int n, Int nrhs,
                      Type type, const void* a, Int lda, Integers pivots, Type b_type, void* b, Int ldb,
                      int* info) {
  const SolverCall checks(handle, nullptr);  // which leave no code
  checks.check_types(type, b_type == type);
  checks.check(is_valid(trans), "trans");
  checks.check(n >= 0, "n");
  checks.check(nrhs >= 0, "nrhs");
  checks.check(spans(lda, n), "lda");
  checks.check(spans(ldb, n), "ldb");
  if (n == 0 || nrhs == 0) return;
  SolverCall(handle, info).submit(solve_cost(type, n, nrhs), n, [=](Operands& operands) {
    return lapack(type, "?getrs",
                  {option(trans), n, nrhs, operands.read({"A", type, a, n, n, lda}),
                   read_pivots(operands, pivots_at(pivots, n), n).bytes,
                   operands.update({"B", type, b, n, nrhs, ldb})});
  });
}

void cusolverDn_getrs(Type type, cusolverDnHandle_t handle, Operation trans, Int n, Int nrhs, const void* a,
                      Int lda, const int* pivots, void* b, Int ldb, int* info) {
  math::cusolverDnXgetrs(handle, nullptr, trans, n, nrhs, type, a, lda, pivots, type, b, ldb, info);
}

// The matrix has as many rows as the pivots name.
void cusolverDn_laswp(Type type, cusolverDnHandle_t handle, Int n, void* a, Int lda, Int k1, Int k2,
                      const int* pivots, Int incx) {
  const SolverCall call(handle, nullptr);
  if (n <= 0 || k2 < k1) return;
  call.check(k1 >= 1 && k2 <= lda, "k1");
  require_provided(incx == 1, "an increment other than 1");
  call.submit(cost_of(type, 0, times(n, k2 - k1 + 1, 4)), n, [=](Operands& operands) {
    const View rows = read_pivots(operands, pivots_at(&deref(pivots) + (k1 - 1), k2 - k1 + 1), lda);
    for (Int i = 0; i < rows.rows; ++i) {
      const auto row = [&](Int number) {
        return operands.update(
            vector("A", type, static_cast<std::byte*>(a) + (number - 1) * size_of(type), n, lda));
      };
      blas(type, "?swap", {n, row(k1 + i), row(static_cast<Int>(rows.at(i).real()))});
    }
    return 0;
  });
}

void cusolverDn_sytrf(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, void* a, Int lda, int* pivots,
                      void* work, Int lwork, int* info) {
  const SolverCall call(handle, info, {type, work, lwork});
  call.check(is_valid(uplo), "uplo");
  call.check(n >= 0, "n");
  call.check(spans(lda, n), "lda");
  if (n == 0) return;
  call.check_work(n);
  require_provided(pivots != nullptr, "this factorisation without pivots");
  call.submit(lu_cost(type, n, n), n, [=](Operands& operands) {
    const View chosen = View::zeros(CUDA_R_64I, n);
    const Int zero = lapack(type, "?sytrf",
                            {option(uplo), n, operands.update(half_of("A", type, a, uplo, n, lda)),
                             chosen.bytes, Workspace::Elements});
    operands.write(pivots_at(pivots, n)).assign(chosen);
    return zero;
  });
  call.wait();
}

void cusolverDnXsytrs(cusolverDnHandle_t handle, Fill uplo, Int n, Int nrhs, Type type, const void* a,
                      Int lda, const int64_t* pivots, Type b_type, void* b, Int ldb, void*, size_t, void*,
                      size_t, int* info) {
  const SolverCall call(handle, info, {}, Numbering::Declared);
  call.check_types(type, b_type == type);
  call.check(is_valid(uplo), "uplo");
  call.check(n >= 0, "n");
  call.check(nrhs >= 0, "nrhs");
  call.check(spans(lda, n), "lda");
  call.check(spans(ldb, n), "ldb");
  call.submit(solve_cost(type, n, nrhs), n, [=](Operands& operands) {
    const View chosen = read_pivots(operands, pivots_at(pivots, n), n, true);
    check_pairs(chosen);
    return lapack(type, "?sytrs",
                  {option(uplo), n, nrhs, operands.read(half_of("A", type, a, uplo, n, lda)), chosen.bytes,
                   operands.update({"B", type, b, n, nrhs, ldb})});
  });
  call.wait();
}

void cusolverDn_gesv(Type type, cusolverDnHandle_t handle, Int n, Int nrhs, void* a, Int lda, int* pivots,
                     void* b, Int ldb, void* x, Int ldx, void* work, size_t work_bytes, int* iterations,
                     int* info) {
  solve_refining({handle, info, {work, work_bytes}}, {"A", type, a, n, n, lda}, {"B", type, b, n, nrhs, ldb},
                 {"X", type, x, n, nrhs, ldx}, pivots, true, iterations);
}

void cusolverDn_gels(Type type, cusolverDnHandle_t handle, Int m, Int n, Int nrhs, void* a, Int lda, void* b,
                     Int ldb, void* x, Int ldx, void* work, size_t work_bytes, int* iterations, int* info) {
  solve_refining({handle, info, {work, work_bytes}}, {"A", type, a, m, n, lda}, {"B", type, b, m, nrhs, ldb},
                 {"X", type, x, n, nrhs, ldx}, nullptr, false, iterations);
}

}  // namespace heddle::api::math
