// What is made of Householder reflections: QR factors, the bidiagonal and tridiagonal forms, and their
// orthogonal matrices.
#include "api/cusolver/handle.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

constexpr double kStepsPerReflection = 1.6;
constexpr double kStepsPerBlockedReflection = 0.5;  // of those that are only applied

Cost reflection_cost(Type type, Int m, Int n, Int k, double steps_each) {
  return cost_of(type, times(m, n, k) * 2 - times(k, k, m + n) + times(k, k, k) * 2 / 3, times(m, n, 2),
                 steps_each * times(k, 1));
}

Cost application_cost(Type type, Int m, Int n, Int k) {
  return cost_of(type, times(m, n, k) * 2, times(m, n, 2), kStepsPerBlockedReflection * times(k, 1));
}

void check_shape(const SolverCall& call, Int m, Int n, Int lda) {
  call.check(m >= 0, "m");
  call.check(n >= 0, "n");
  call.check(spans(lda, m), "lda");
}

void check_square(const SolverCall& call, Fill uplo, Int n, Int lda) {
  call.check(is_valid(uplo), "uplo");
  call.check(n >= 0, "n");
  call.check(spans(lda, n), "lda");
}

bool is_plain_or_adjoint(Type type, Operation trans) {
  return trans == CUBLAS_OP_N || trans == (is_complex(type) ? CUBLAS_OP_C : CUBLAS_OP_T);
}

// LAPACK changes the reflections while it applies them, and then puts them back, so it gets a copy.
View reflections(Operands& operands, const Matrix& whole, Part part) {
  const View stored = operands.read(whole.triangle(part, true));
  const View copy = View::zeros(whole.type, whole.rows, whole.columns);
  // Without the diagonal, the triangle is that of the block beside it.
  const Int down = part == Part::Lower ? 1 : 0;
  const auto beside = [&](const View& view) {
    return view.block(down, 1 - down, std::max<Int>(view.rows - down, 0),
                      std::max<Int>(view.columns - 1 + down, 0));
  };
  beside(copy).assign(beside(stored), part);
  return copy;
}

// For a matrix that has reflections in one triangle, and is overwritten.
View overwritten(Operands& operands, const Matrix& whole, Part part, Int rows, Int columns) {
  operands.read(
      Matrix{whole.name, whole.type, whole.address, rows, columns, whole.leading}.triangle(part, true));
  return operands.write(whole);
}

void factorize(const SolverCall& call, Type type, Int m, Int n, void* a, Int lda, void* tau) {
  check_shape(call, m, n, lda);
  const Int k = std::min(m, n);
  call.submit(reflection_cost(type, m, n, k, kStepsPerReflection), std::max(m, n), [=](Operands& operands) {
    return lapack(type, "?geqrf",
                  {m, n, operands.update({"A", type, a, m, n, lda}),
                   operands.write({"tau", type, tau, k}).bytes, Workspace::Elements});
  });
}

}  // namespace

void cusolverDn_geqrf(Type type, cusolverDnHandle_t handle, Int m, Int n, void* a, Int lda, void* tau,
                      void* work, Int lwork, int* info) {
  factorize({handle, info, {type, work, lwork}}, type, m, n, a, lda, tau);
}

void cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t, Int m, Int n, Type type, void* a,
                      Int lda, Type tau_type, void* tau, Type, void* work, size_t work_bytes, void*, size_t,
                      int* info) {
  const SolverCall call(handle, info, {work, work_bytes});
  call.check_types(type, tau_type == type);
  factorize(call, type, m, n, a, lda, tau);
}

void cusolverDn_orgqr(Type type, cusolverDnHandle_t handle, Int m, Int n, Int k, void* a, Int lda,
                      const void* tau, void* work, Int lwork, int* info) {
  const SolverCall call(handle, info, {type, work, lwork});
  call.check(m >= 0, "m");
  call.check(n >= 0 && n <= m, "n");
  call.check(k >= 0 && k <= n, "k");
  call.check(spans(lda, m), "lda");
  call.submit(reflection_cost(type, m, n, k, kStepsPerBlockedReflection), m, [=](Operands& operands) {
    return lapack(type, "?orgqr|?ungqr",
                  {m, n, k, overwritten(operands, {"A", type, a, m, n, lda}, Part::Lower, m, k),
                   operands.read({"tau", type, tau, k}).bytes, Workspace::Elements});
  });
}

void cusolverDn_ormqr(Type type, cusolverDnHandle_t handle, Side side, Operation trans, Int m, Int n, Int k,
                      const void* a, Int lda, const void* tau, void* c, Int ldc, void* work, Int lwork,
                      int* info) {
  const SolverCall call(handle, info, {type, work, lwork});
  const Int order = side == CUBLAS_SIDE_LEFT ? m : n;
  call.check(is_valid(side), "side");
  call.check(is_plain_or_adjoint(type, trans), "trans");
  call.check(m >= 0, "m");
  call.check(n >= 0, "n");
  call.check(k >= 0 && k <= order, "k");
  call.check(spans(lda, order), "lda");
  call.check(spans(ldc, m), "ldc");
  call.submit(application_cost(type, m, n, k), order, [=](Operands& operands) {
    return lapack(type, "?ormqr|?unmqr",
                  {option(side), option(trans), m, n, k,
                   reflections(operands, {"A", type, a, order, k, lda}, Part::Lower),
                   operands.read({"tau", type, tau, k}).bytes, operands.update({"C", type, c, m, n, ldc}),
                   Workspace::Elements});
  });
}

void cusolverDnXlarft(cusolverDnHandle_t handle, cusolverDnParams_t, cusolverDirectMode_t direction,
                      cusolverStorevMode_t storage, Int n, Int k, Type type, const void* v, Int ldv,
                      Type tau_type, const void* tau, Type t_type, void* t, Int ldt, Type, void* work,
                      size_t work_bytes, void*, size_t) {
  const SolverCall call(handle, nullptr, {work, work_bytes});
  call.check_types(type, tau_type == type && t_type == type);
  call.check(storage == CUBLAS_STOREV_COLUMNWISE, "storev");
  call.check(n >= k && n > 0, "n");
  if (k <= 0) return;
  call.check(spans(ldv, n), "ldv");
  call.check(spans(ldt, k), "ldt");
  call.submit(application_cost(type, n, k, k), n, [=](Operands& operands) {
    const View factor = operands.write({"T", type, t, k, k, ldt});
    factor.fill(0);
    blas(type, "?larft",
         {direction == CUBLAS_DIRECT_FORWARD ? 'F' : 'B', 'C', n, k, operands.read({"V", type, v, n, k, ldv}),
          operands.read({"tau", type, tau, k}).bytes, factor});
    return 0;
  });
}

void cusolverDn_gebrd(Type type, cusolverDnHandle_t handle, Int m, Int n, void* a, Int lda, void* d, void* e,
                      void* tauq, void* taup, void* work, Int lwork, int* info) {
  const SolverCall call(handle, info, {type, work, lwork});
  check_shape(call, m, n, lda);
  if (m < n) call.report(0);
  require_supported(m >= n);
  call.submit(reflection_cost(type, m, n, n, 16 * kStepsPerReflection), m, [=](Operands& operands) {
    const Type real = real_type(type);
    return lapack(type, "?gebrd",
                  {m, n, operands.update({"A", type, a, m, n, lda}), operands.write({"D", real, d, n}).bytes,
                   operands.write({"E", real, e, n - 1}).bytes, operands.write({"TAUQ", type, tauq, n}).bytes,
                   operands.write({"TAUP", type, taup, n}).bytes, Workspace::Elements});
  });
}

void cusolverDn_orgbr(Type type, cusolverDnHandle_t handle, Side side, Int m, Int n, Int k, void* a, Int lda,
                      const void* tau, void* work, Int lwork, int* info) {
  const SolverCall call(handle, info, {type, work, lwork});
  const bool is_q = side == CUBLAS_SIDE_LEFT;
  const Int order = is_q ? m : n;
  const Int wanted = is_q ? n : m;
  call.check(is_valid(side), "side");
  call.check(m >= 0, "m");
  call.check(n >= 0 && wanted <= order && wanted >= std::min(order, k), "n");
  call.check(k >= 0, "k");
  call.check(spans(lda, m), "lda");
  const Int count = std::min(order, k);
  call.submit(application_cost(type, m, n, count), order, [=](Operands& operands) {
    const View values = overwritten(operands, {"A", type, a, m, n, lda}, is_q ? Part::Lower : Part::Upper,
                                    is_q ? m : count, is_q ? count : n);
    return lapack(type, "?orgbr|?ungbr",
                  {is_q ? 'Q' : 'P', m, n, k, values, operands.read({"tau", type, tau, count}).bytes,
                   Workspace::Elements});
  });
}

void cusolverDn_sytrd(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, void* a, Int lda, void* d,
                      void* e, void* tau, void* work, Int lwork, int* info) {
  const SolverCall call(handle, info, {type, work, lwork});
  check_square(call, uplo, n, lda);
  call.submit(reflection_cost(type, n, n, n, 2 * kStepsPerReflection), n, [=](Operands& operands) {
    const Type real = real_type(type);
    return lapack(type, "?sytrd|?hetrd",
                  {option(uplo), n, operands.update(half_of("A", type, a, uplo, n, lda)),
                   operands.write({"d", real, d, n}).bytes, operands.write({"e", real, e, n - 1}).bytes,
                   operands.write({"tau", type, tau, n - 1}).bytes, Workspace::Elements});
  });
}

void cusolverDn_orgtr(Type type, cusolverDnHandle_t handle, Fill uplo, Int n, void* a, Int lda,
                      const void* tau, void* work, Int lwork, int* info) {
  const SolverCall call(handle, info, {type, work, lwork});
  check_square(call, uplo, n, lda);
  call.submit(reflection_cost(type, n, n, n, kStepsPerBlockedReflection), n, [=](Operands& operands) {
    return lapack(type, "?orgtr|?ungtr",
                  {option(uplo), n, overwritten(operands, {"A", type, a, n, n, lda}, option(uplo), n, n),
                   operands.read({"tau", type, tau, n - 1}).bytes, Workspace::Elements});
  });
  call.wait();
}

void cusolverDn_ormtr(Type type, cusolverDnHandle_t handle, Side side, Fill uplo, Operation trans, Int m,
                      Int n, void* a, Int lda, void* tau, void* c, Int ldc, void* work, Int lwork,
                      int* info) {
  const SolverCall call(handle, info, {type, work, lwork});
  const Int order = side == CUBLAS_SIDE_LEFT ? m : n;
  call.check(is_valid(side), "side");
  call.check(is_valid(uplo), "uplo");
  call.check(is_plain_or_adjoint(type, trans), "trans");
  call.check(m >= 0, "m");
  call.check(n >= 0, "n");
  call.check(spans(lda, order), "lda");
  call.check(spans(ldc, m), "ldc");
  call.submit(application_cost(type, m, n, order), order, [=](Operands& operands) {
    return lapack(type, "?ormtr|?unmtr",
                  {option(side), option(uplo), option(trans), m, n,
                   reflections(operands, {"A", type, a, order, order, lda}, option(uplo)),
                   operands.read({"tau", type, tau, order - 1}).bytes,
                   operands.update({"C", type, c, m, n, ldc}), Workspace::Elements});
  });
}

}  // namespace heddle::api::math
