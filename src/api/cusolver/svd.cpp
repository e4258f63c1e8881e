// Singular values. The Jacobi, polar, approximate and randomised forms all get LAPACK's exact answer.
#include <cmath>

#include "api/cusolver/handle.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

constexpr double kStepsPerColumn = 80;
constexpr double kJacobiStepsPerColumn = 25;

Cost svd_cost(Type type, Int m, Int n, double steps_per_column) {
  const Int order = std::min(m, n);
  return cost_of(type, times(m, n, order) * 6, times(m, n, 3), steps_per_column * times(order, 1));
}

// Each job is A, S, O or N, for all the vectors, the first ones, those in place of A, or none.
struct Classic {
  Type type;
  char jobu, jobvt;
  Int m, n;
  void* a;
  Int lda;
  void *s, *u;
  Int ldu;
  void* vt;
  Int ldvt;
};

bool has_own_array(char job) { return job == 'A' || job == 'S'; }

Int decompose(Operands& operands, const Classic& problem) {
  const auto& [type, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt] = problem;
  if (n == 0) return 0;
  const View matrix = operands.update({"A", type, a, m, n, lda});
  const View values = operands.write({"S", real_type(type), s, n});
  const View left = operands.write({"U", type, u, m, jobu == 'A' ? m : jobu == 'S' ? n : 0, ldu});
  const View right = operands.write({"VT", type, vt, n, has_own_array(jobvt) ? n : 0, ldvt});
  if (!is_finite(matrix)) {
    values.fill(NAN);
    return 1;
  }
  return lapack(type, "?gesvd",
                {jobu, jobvt, m, n, matrix, values.bytes, left, right, Workspace::Elements,
                 only_if(is_complex(type), View::zeros(values.type, 5 * n).bytes)});
}

void decompose_classic(const SolverCall& call, const Classic& problem) {
  const Int m = problem.m;
  const Int n = problem.n;
  const auto is_job = [](char job) { return is_one_of(job, {'A', 'S', 'O', 'N'}); };
  call.check(is_job(problem.jobu), "jobu");
  call.check(is_job(problem.jobvt) && (problem.jobu != 'O' || problem.jobvt != 'O'), "jobvt");
  call.check(m >= 0, "m");
  call.check(n >= 0, "n");
  call.check(spans(problem.lda, m), "lda");
  call.check(spans(problem.ldu, has_own_array(problem.jobu) ? m : 1), "ldu");
  call.check(spans(problem.ldvt, has_own_array(problem.jobvt) ? n : 1), "ldvt");
  if (m < n) {
    call.report(0);
    if (m == 0) return;
    throw driver::Refusal(CUDA_ERROR_INVALID_VALUE,
                          "cuSOLVER's gesvd takes no matrix with fewer rows than columns.");
  }
  call.submit(svd_cost(problem.type, m, n, kStepsPerColumn), m,
              [=](Operands& operands) { return decompose(operands, problem); });
  call.wait();
}

// These forms give V, and not its adjoint. The outputs' sizes say how many values and vectors are wanted.
struct Truncated {
  Matrix a, s, u, v;
  bool spares_a = false;
};

Int decompose(Operands& operands, const Truncated& problem) {
  const Type type = problem.a.type;
  const Int m = problem.a.rows;
  const Int n = problem.a.columns;
  const Int order = std::min(m, n);
  const View matrix = problem.spares_a ? operands.read(problem.a).copy(type) : operands.update(problem.a);
  const View s = operands.write(problem.s);
  const View u = operands.write(problem.u);
  const View v = operands.write(problem.v);
  if (!is_finite(matrix)) {
    s.fill(NAN);
    return order + 1;
  }
  const Int most = std::max(u.columns, v.columns);
  const View values = View::zeros(s.type, order);
  const View left = View::zeros(type, m, most == 0 ? 0 : most > order ? m : order);
  const View right = View::zeros(type, most > order ? n : order, most == 0 ? 0 : n);
  const View real_work =
      View::zeros(s.type, is_complex(type) ? order : 0, 5 * order + 2 * std::max(m, n) + 7);
  const Int info =
      lapack(type, "?gesdd",
             {most == 0      ? 'N'
              : most > order ? 'A'
                             : 'S',
              m, n, matrix, values.bytes, left, right, Workspace::Elements,
              only_if(is_complex(type), real_work.bytes), View::zeros(CUDA_R_64I, 8 * order).bytes});
  s.assign(values);
  u.assign(left);
  v.assign(transformed(right, 'C'));
  return info;
}

void submit(const SolverCall& call, const Truncated& problem, Int count = 1) {
  const Matrix& a = problem.a;
  call.submit(
      svd_cost(a.type, a.rows, a.columns, kJacobiStepsPerColumn), std::max(a.rows, a.columns),
      [=](Operands& operands) { return decompose(operands, problem); }, count);
}

// With all the singular values. A batch follows without gaps.
Truncated whole_problem(const SolverCall& call, Type type, Job job, bool is_economical, Int m, Int n, void* a,
                        Int lda, void* s, void* u, Int ldu, void* v, Int ldv, Int largest = INT64_MAX) {
  call.check(is_valid(job), "jobz");
  call.check(m >= 0 && m <= largest, "m");
  call.check(n >= 0 && n <= largest, "n");
  call.check(spans(lda, m), "lda");
  call.check(spans(ldu, m), "ldu");
  call.check(spans(ldv, n), "ldv");
  const Int order = std::min(m, n);
  const auto vectors = [&](std::string_view name, void* first, Int rows, Int leading) {
    const Int columns = job != CUSOLVER_EIG_MODE_VECTOR ? 0 : is_economical ? order : rows;
    return Matrix{name, type, first, rows, columns, leading}.strided(leading * rows);
  };
  return {Matrix{"A", type, a, m, n, lda}.strided(lda * n),
          Matrix{"S", real_type(type), s, order}.strided(order), vectors("U", u, m, ldu),
          vectors("V", v, n, ldv)};
}

}  // namespace

void cusolverDn_gesvd(Type type, cusolverDnHandle_t handle, char jobu, char jobvt, Int m, Int n, void* a,
                      Int lda, void* s, void* u, Int ldu, void* vt, Int ldvt, void* work, Int lwork, void*,
                      int* info) {
  decompose_classic({handle, info, {type, work, lwork}},
                    {type, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt});
}

void cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t, char jobu, char jobvt, Int m, Int n,
                      Type type, void* a, Int lda, Type s_type, void* s, Type u_type, void* u, Int ldu,
                      Type vt_type, void* vt, Int ldvt, Type, void* work, size_t work_bytes, void*, size_t,
                      int* info) {
  const SolverCall call(handle, info, {work, work_bytes});
  call.check_types(type, s_type == real_type(type) && u_type == type && vt_type == type);
  decompose_classic(call, {type, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt});
}

void cusolverDn_gesvdj(Type type, cusolverDnHandle_t handle, Job job, int econ, Int m, Int n, void* a,
                       Int lda, void* s, void* u, Int ldu, void* v, Int ldv, void* work, Int lwork, int* info,
                       gesvdjInfo_t jacobi) {
  const SolverCall call(handle, info, {type, work, lwork});
  use_jacobi_info(jacobi, false);
  const Truncated problem = whole_problem(call, type, job, econ != 0, m, n, a, lda, s, u, ldu, v, ldv);
  if (m == 0 || n == 0) return;
  submit(call, problem);
  call.wait();
}

void cusolverDn_gesvdjBatched(Type type, cusolverDnHandle_t handle, Job job, Int m, Int n, void* a, Int lda,
                              void* s, void* u, Int ldu, void* v, Int ldv, void* work, Int lwork, int* infos,
                              gesvdjInfo_t jacobi, Int count) {
  constexpr Int kLargest = 32;
  const SolverCall call(handle, infos, {type, work, lwork}, Numbering::Declared);
  use_jacobi_info(jacobi, true);
  const Truncated problem = whole_problem(call, type, job, false, m, n, a, lda, s, u, ldu, v, ldv, kLargest);
  call.check_work(std::max(m, n));
  call.check(count >= 0, "batchsize");
  if (m == 0 || n == 0 || count == 0) return call.report(0);
  submit(call, problem, count);
}

void cusolverDnXgesvdp(cusolverDnHandle_t handle, cusolverDnParams_t, Job job, int econ, Int m, Int n,
                       Type type, void* a, Int lda, Type s_type, void* s, Type u_type, void* u, Int ldu,
                       Type v_type, void* v, Int ldv, Type, void* work, size_t work_bytes, void*, size_t,
                       int* info, double* perturbation) {
  if (perturbation != nullptr) *perturbation = 0;
  const SolverCall call(handle, info, {work, work_bytes});
  call.check_types(type, s_type == real_type(type) && u_type == type && v_type == type);
  const Truncated problem = whole_problem(call, type, job, econ != 0, m, n, a, lda, s, u, ldu, v, ldv);
  if (m == 0 || n == 0) return call.report(0);
  submit(call, problem);
  call.wait();
}

void cusolverDn_gesvdaStridedBatched(Type type, cusolverDnHandle_t handle, Job job, Int rank, Int m, Int n,
                                     const void* a, Int lda, Int a_stride, void* s, Int s_stride, void* u,
                                     Int ldu, Int u_stride, void* v, Int ldv, Int v_stride, void* work,
                                     Int lwork, int* infos, double* residuals, Int count) {
  const SolverCall call(handle, infos, {type, work, lwork}, Numbering::Declared);
  call.check(is_valid(job), "jobz");
  call.check(rank >= 0 && rank <= n, "rank");
  call.check(m >= n, "m");
  call.check(spans(lda, m), "lda");
  call.check(spans(ldu, m), "ldu");
  call.check(spans(ldv, n), "ldv");
  call.check_work(m);
  call.check(count >= 0, "batchsize");
  if (rank == 0 || count == 0) return call.report(0);
  if (residuals != nullptr) std::fill_n(residuals, count, 0);
  const Int vectors = job == CUSOLVER_EIG_MODE_VECTOR ? rank : 0;
  submit(call,
         {Matrix{"A", type, a, m, n, lda}.strided(a_stride),
          Matrix{"S", real_type(type), s, rank}.strided(s_stride),
          Matrix{"U", type, u, m, vectors, ldu}.strided(u_stride),
          Matrix{"V", type, v, n, vectors, ldv}.strided(v_stride), true},
         count);
  call.wait();
}

void cusolverDnXgesvdr(cusolverDnHandle_t handle, cusolverDnParams_t, char jobu, char jobv, Int m, Int n,
                       Int k, Int p, Int iterations, Type type, void* a, Int lda, Type s_type, void* s,
                       Type u_type, void* u, Int ldu, Type v_type, void* v, Int ldv, Type, void* work,
                       size_t work_bytes, void*, size_t, int* info) {
  const SolverCall call(handle, info, {work, work_bytes}, Numbering::Declared);
  call.check_types(type, s_type == real_type(type) && u_type == type && v_type == type);
  call.check(jobu == 'S' || jobu == 'N', "jobu");
  call.check(jobv == 'S' || jobv == 'N', "jobv");
  call.check(k >= 0, "k");
  call.check(spans(lda, m), "lda");
  call.check(p >= 0 && p <= std::min(m, n) - k, "p");
  call.check(iterations >= 0, "niters");
  call.check(spans(ldu, m), "ldurand");
  call.check(spans(ldv, n), "ldvrand");
  if (k == 0) return call.report(0);
  submit(call, {{"A", type, a, m, n, lda},
                {"S", s_type, s, k},
                {"U", type, u, m, jobu == 'S' ? k : 0, ldu},
                {"V", type, v, n, jobv == 'S' ? k : 0, ldv}});
  call.wait();
}

}  // namespace heddle::api::math
