// Eigenvalues. Every symmetric or Hermitian problem, with its Jacobi and subset forms, goes to LAPACK's
// divide and conquer.
#include <cmath>
#include <optional>

#include "api/cusolver/cholesky.h"
#include "api/cusolver/handle.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

constexpr double kStepsPerColumn = 4.5;

struct Subset {
  cusolverEigRange_t range = CUSOLVER_EIG_RANGE_ALL;
  double low = 0, high = 0;
  Int first = 0, last = 0;  // from 1
};

// The B of A x = w B x and its kin.
struct Metric {
  cusolverEigType_t form;
  void* b;
  Int ldb;
  bool counts_from_n = true;  // the code for a B that is not definite
};

struct Problem {
  Type type;
  Job job;
  Fill uplo;
  Int n;
  void* a;
  Int lda;
  void* w;
  Subset subset;
  std::optional<Metric> metric;
  bool spares_a = false;  // when no vectors are wanted
};

void validate(const SolverCall& call, const Problem& problem) {
  const auto& [range, low, high, first, last] = problem.subset;
  const Int n = problem.n;
  call.check(!problem.metric ||
                 (problem.metric->form >= CUSOLVER_EIG_TYPE_1 && problem.metric->form <= CUSOLVER_EIG_TYPE_3),
             "itype");
  call.check(is_valid(problem.job), "jobz");
  call.check(is_one_of(range, {CUSOLVER_EIG_RANGE_ALL, CUSOLVER_EIG_RANGE_I, CUSOLVER_EIG_RANGE_V}), "range");
  call.check(is_valid(problem.uplo), "uplo");
  call.check(n >= 0, "n");
  call.check(spans(problem.lda, n), "lda");
  call.check(!problem.metric || spans(problem.metric->ldb, n), "ldb");
  call.check(range != CUSOLVER_EIG_RANGE_V || n == 0 || low < high, "vu");
  call.check(range != CUSOLVER_EIG_RANGE_I || (first >= 1 && first <= std::max<Int>(n, 1)), "il");
  call.check(range != CUSOLVER_EIG_RANGE_I || (last >= std::min(n, first) && last <= n), "iu");
}

Cost cost_of(const Problem& problem) {
  const Int n = problem.n;
  const double work = problem.job == CUSOLVER_EIG_MODE_VECTOR ? 7.0 / 3 : 2.0 / 3;
  return math::cost_of(problem.type, work * times(n, n, n), times(n, n, 2), kStepsPerColumn * times(n, 1));
}

// The first of the ascending values that is wanted, and the one after the last.
std::pair<Int, Int> chosen(const Subset& subset, const View& values) {
  if (subset.range == CUSOLVER_EIG_RANGE_ALL) return {0, values.rows};
  if (subset.range == CUSOLVER_EIG_RANGE_I) return {subset.first - 1, subset.last};
  const auto count_up_to = [&](double bound) {
    Int count = 0;
    while (count < values.rows && values.at(count).real() <= bound) ++count;
    return count;
  };
  return {count_up_to(subset.low), count_up_to(subset.high)};
}

// Overwrites the matrix with its vectors, if they are wanted.
Int diagonalize(Job job, Part part, const View& a, const View& values) {
  if (!is_finite(a)) {
    values.fill(NAN);
    return 1;
  }
  return lapack(a.type, "?syevd|?heevd",
                {job == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N', part, a.rows, a, values.bytes,
                 Workspace::Elements, only_if(is_complex(a.type), Workspace::Reals), Workspace::Integers});
}

// From the vectors of the standard problem that a generalised one was reduced to.
void transform_back(cusolverEigType_t form, Part part, const View& factor, const View& vectors) {
  const bool multiplies = form == CUSOLVER_EIG_TYPE_3;
  blas(vectors.type, multiplies ? "?trmm" : "?trsm",
       {'L', part, (part == Part::Upper) == multiplies ? 'C' : 'N', 'N', vectors.rows, vectors.columns, 1.0,
        factor, vectors});
}

// Returns `info`.
Int solve(Operands& operands, const Problem& problem, Int& found) {
  const auto& [type, job, uplo, n, a, lda, w, subset, metric, spares_a] = problem;
  const Part part = option(uplo);
  found = 0;
  if (n == 0) return 0;
  const View given = operands.update(half_of("A", type, a, uplo, n, lda).strided(lda * n));
  const View vectors = given.copy(type, part);
  const View factor = metric ? operands.update(half_of("B", type, metric->b, uplo, n, metric->ldb)) : vectors;
  if (metric) {
    if (const Int minor = factorize_definite(part, factor)) return minor + (metric->counts_from_n ? n : 0);
    lapack(type, "?sygst|?hegst", {static_cast<int>(metric->form), part, n, vectors, factor});
  }
  const View values = View::zeros(real_type(type), n);
  const Int info = diagonalize(job, part, vectors, values);
  if (!spares_a) given.assign(vectors, part);
  const auto [first, end] = chosen(subset, values);
  found = end - first;
  operands.scratch(Matrix{"W", values.type, w, n}.strided(n));
  operands.write(Matrix{"W", values.type, w, found}.strided(n)).assign(values.block(first, 0, found, 1));
  if (job == CUSOLVER_EIG_MODE_VECTOR) {
    const View wanted = vectors.block(0, first, n, found);
    if (metric) transform_back(metric->form, part, factor, wanted);
    operands.write(Matrix{"A", type, a, n, found, lda}.strided(lda * n)).assign(wanted);
  }
  return info;
}

// Returns how many values it found.
Int solve_and_wait(const SolverCall& call, const Problem& problem) {
  validate(call, problem);
  const auto found = std::make_shared<Int>();
  call.submit(cost_of(problem), problem.n,
              [=](Operands& operands) { return solve(operands, problem, *found); });
  call.wait();
  return *found;
}

void solve_batch(const SolverCall& call, const Problem& problem, Int count) {
  const auto arithmetic = [=](Operands& operands) {
    Int found = 0;
    return solve(operands, problem, found);
  };
  call.submit(cost_of(problem), problem.n, arithmetic, count);
}

// Of a real matrix, LAPACK gives the real parts and then the imaginary ones, and so does cuSOLVER if W is
// real.
Int solve_unsymmetric(Operands& operands, const Matrix& a, const Matrix& w, const Matrix& right) {
  const Int n = a.rows;
  const View values = View::zeros(a.type, 2 * n);
  const View matrix = operands.update(a);
  const View vectors = operands.write(right);
  const View real_work = View::zeros(real_type(a.type), 2 * n);
  const bool is_real = !is_complex(a.type);
  const Int info = !is_finite(matrix) ? n
                                      : lapack(a.type, "?geev",
                                               {'N', right.columns != 0 ? 'V' : 'N', n, matrix, values.bytes,
                                                only_if(is_real, values.element(n)), real_work, vectors,
                                                Workspace::Elements, only_if(!is_real, real_work.bytes)});
  const View result = operands.write(w);
  if (w.type == a.type) result.assign(values);
  for (Int i = 0; w.type != a.type && i < n; ++i)
    result.set(i, 0, {values.at(i).real(), values.at(n + i).real()});
  return info;
}

}  // namespace

void cusolverDn_syevd(Type type, cusolverDnHandle_t handle, Job job, Fill uplo, Int n, void* a, Int lda,
                      void* w, void* work, Int lwork, int* info) {
  solve_and_wait({handle, info, {type, work, lwork}}, {type, job, uplo, n, a, lda, w});
}

void cusolverDn_syevj(Type type, cusolverDnHandle_t handle, Job job, Fill uplo, Int n, void* a, Int lda,
                      void* w, void* work, Int lwork, int* info, syevjInfo_t jacobi) {
  use_jacobi_info(jacobi, false);
  math::cusolverDn_syevd(type, handle, job, uplo, n, a, lda, w, work, lwork, info);
}

void cusolverDn_syevdx(Type type, cusolverDnHandle_t handle, Job job, cusolverEigRange_t range, Fill uplo,
                       Int n, void* a, Int lda, double vl, double vu, Int il, Int iu, int* found, void* w,
                       void* work, Int lwork, int* info) {
  deref(found) = static_cast<int>(solve_and_wait({handle, info, {type, work, lwork}},
                                                 {type, job, uplo, n, a, lda, w, {range, vl, vu, il, iu}}));
}

void cusolverDn_sygvd(Type type, cusolverDnHandle_t handle, cusolverEigType_t form, Job job, Fill uplo, Int n,
                      void* a, Int lda, void* b, Int ldb, void* w, void* work, Int lwork, int* info) {
  solve_and_wait({handle, info, {type, work, lwork}},
                 {type, job, uplo, n, a, lda, w, {}, Metric{form, b, ldb}});
}

void cusolverDn_sygvj(Type type, cusolverDnHandle_t handle, cusolverEigType_t form, Job job, Fill uplo, Int n,
                      void* a, Int lda, void* b, Int ldb, void* w, void* work, Int lwork, int* info,
                      syevjInfo_t jacobi) {
  use_jacobi_info(jacobi, false);
  solve_and_wait({handle, info, {type, work, lwork}},
                 {type, job, uplo, n, a, lda, w, {}, Metric{form, b, ldb, false}});
}

void cusolverDn_sygvdx(Type type, cusolverDnHandle_t handle, cusolverEigType_t form, Job job,
                       cusolverEigRange_t range, Fill uplo, Int n, void* a, Int lda, void* b, Int ldb,
                       double vl, double vu, Int il, Int iu, int* found, void* w, void* work, Int lwork,
                       int* info) {
  deref(found) = static_cast<int>(
      solve_and_wait({handle, info, {type, work, lwork}},
                     {type, job, uplo, n, a, lda, w, {range, vl, vu, il, iu}, Metric{form, b, ldb}}));
}

void cusolverDn_syevjBatched(Type type, cusolverDnHandle_t handle, Job job, Fill uplo, Int n, void* a,
                             Int lda, void* w, void* work, Int lwork, int* infos, syevjInfo_t jacobi,
                             Int count) {
  const SolverCall call(handle, infos, {type, work, lwork});
  const Problem problem{type, job, uplo, n, a, lda, w, {}, {}, true};
  use_jacobi_info(jacobi, true);
  if (n == 0) return;
  validate(call, problem);
  solve_batch(call, problem, count);
}

void cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t, Job job, Fill uplo, Int n, Type type,
                      void* a, Int lda, Type w_type, void* w, Type, void* work, size_t work_bytes, void*,
                      size_t, int* info) {
  const SolverCall call(handle, info, {work, work_bytes}, Numbering::Declared);
  call.check_types(type, w_type == real_type(type));
  solve_and_wait(call, {type, job, uplo, n, a, lda, w});
}

void cusolverDnXsyevdx(cusolverDnHandle_t handle, cusolverDnParams_t, Job job, cusolverEigRange_t range,
                       Fill uplo, Int n, Type type, void* a, Int lda, void* vl, void* vu, Int il, Int iu,
                       int64_t* found, Type w_type, void* w, Type, void* work, size_t work_bytes, void*,
                       size_t, int* info) {
  const SolverCall call(handle, info, {work, work_bytes}, Numbering::Declared);
  call.check_types(type, w_type == real_type(type));
  const auto bound = [&](const void* given) {
    return range == CUSOLVER_EIG_RANGE_V && given != nullptr ? load(w_type, given).real() : 0;
  };
  deref(found) = solve_and_wait(call, {type, job, uplo, n, a, lda, w, {range, bound(vl), bound(vu), il, iu}});
}

void cusolverDnXsyevBatched(cusolverDnHandle_t handle, cusolverDnParams_t, Job job, Fill uplo, Int n,
                            Type type, void* a, Int lda, Type w_type, void* w, Type, void* work,
                            size_t work_bytes, void*, size_t, int* infos, Int count) {
  const SolverCall call(handle, infos, {work, work_bytes}, Numbering::Declared);
  const Problem problem{type, job, uplo, n, a, lda, w};
  call.check_types(type, w_type == real_type(type));
  validate(call, problem);
  call.check(count > 0, "batchsize");
  solve_batch(call, problem, n == 0 ? 1 : count);
}

void cusolverDnXgeev(cusolverDnHandle_t handle, cusolverDnParams_t, Job left_job, Job right_job, Int n,
                     Type type, void* a, Int lda, Type w_type, void* w, Type, void*, Int, Type vr_type,
                     void* vr, Int ldvr, Type, void* work, size_t work_bytes, void*, size_t, int* info) {
  const SolverCall call(handle, info, {work, work_bytes});
  const bool wants_vectors = right_job == CUSOLVER_EIG_MODE_VECTOR;
  call.check_types(type, real_type(w_type) == real_type(type) && is_complex(w_type) >= is_complex(type) &&
                             (!wants_vectors || vr_type == type));
  // The card has no left eigenvectors, and calls every refusal here an internal error.
  require(
      left_job != CUSOLVER_EIG_MODE_VECTOR && n > 0 && spans(lda, n) && (!wants_vectors || spans(ldvr, n)),
      CUDA_ERROR_ILLEGAL_STATE);
  const Cost cost =
      math::cost_of(type, times(n, n, n) * 12, times(n, n, 2), 20 * kStepsPerColumn * times(n, 1));
  call.submit(cost, n, [=](Operands& operands) {
    return solve_unsymmetric(operands, {"A", type, a, n, n, lda},
                             {"W", w_type, w, is_complex(w_type) ? n : 2 * n},
                             {"VR", type, vr, n, wants_vectors ? n : 0, wants_vectors ? ldvr : n});
  });
  call.wait();
}

}  // namespace heddle::api::math
