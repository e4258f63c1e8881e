// cuBLAS's factorisations, inverses and solves for batches of small matrices.
#include "api/cublas/handle.h"
#include "api/math/lu.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

constexpr auto check = BlasCall::check;

Matrix square(std::string_view name, Type type, const void* list, Int n, Int leading) {
  return Matrix{name, type, list, n, n, leading}.listed();
}

Matrix pivots_at(const int* pivots, Int n) { return Matrix{"P", CUDA_R_32I, pivots, n}.strided(n); }
Matrix infos_at(const int* infos) { return Matrix{"info", CUDA_R_32I, infos}.strided(1); }

// A batch keeps the card busy, where one matrix would leave it waiting.
Cost without_steps(Cost cost) {
  cost.steps = 0;
  return cost;
}

Cost inverse_cost(Type type, Int n) { return cost_of(type, times(n, n, n), times(n, n, 2)); }

Int invert(const View& factors, const View& pivots) {
  return lapack(factors.type, "?getri", {factors.rows, factors, pivots.bytes, Workspace::Elements});
}

// Some functions name a bad argument in a variable of the host's. The numbers are cuBLAS's.
class HostInfo {
 public:
  explicit HostInfo(int* info) : info_(deref(info)) { info_ = 0; }

  void check(bool is_valid, std::string_view parameter, int number) const {
    if (is_valid) return;
    info_ = -number;
    refuse_argument(parameter);
  }

 private:
  int& info_;
};

}  // namespace

void cublas_getrfBatched(Type type, cublasHandle_t handle, Int n, const void* a, Int lda, int* pivots,
                         int* infos, Int count) {
  const BlasCall call(handle);
  if (n == 0 || count == 0) return;
  check(n > 0, "n");
  check(spans(lda, n), "lda");
  check(count > 0, "batchsize");
  const auto factorize = [=](Operands& operands) {
    const Int info = factorize_lu(operands, operands.update(square("A", type, a, n, lda)),
                                  pivots_at(pivots, n), ComplexPivot::Modulus);
    operands.write(infos_at(infos)).fill(static_cast<double>(info));
  };
  call.submit(without_steps(lu_cost(type, n, n)), factorize, count);
}

void cublas_getriBatched(Type type, cublasHandle_t handle, Int n, const void* a, Int lda, const int* pivots,
                         const void* c, Int ldc, int* infos, Int count) {
  const BlasCall call(handle);
  if (n == 0 || count == 0) return;
  check(n > 0, "n");
  check(spans(lda, n), "lda");
  check(spans(ldc, n), "ldc");
  check(count > 0, "batchsize");
  const auto arithmetic = [=](Operands& operands) {
    const View factors = operands.read(square("A", type, a, n, lda));
    const View inverse = operands.write(square("C", type, c, n, ldc));
    inverse.assign(factors);
    operands.set(infos_at(infos),
                 static_cast<double>(invert(inverse, read_pivots(operands, pivots_at(pivots, n), n))));
  };
  call.submit(inverse_cost(type, n), arithmetic, count);
}

void cublas_matinvBatched(Type type, cublasHandle_t handle, Int n, const void* a, Int lda, const void* c,
                          Int ldc, int* infos, Int count) {
  constexpr Int kLargest = 32;
  const BlasCall call(handle);
  if (n == 0 || count == 0) return;
  check(n > 0, "n");
  check(spans(lda, n), "lda");
  check(spans(ldc, n), "lda_inv");
  check(count > 0, "batchsize");
  if (n > kLargest) refuse_argument("n");
  const auto arithmetic = [=](Operands& operands) {
    const View inverse = operands.read(square("A", type, a, n, lda)).copy(type);
    const View pivots = View::zeros(CUDA_R_64I, n);
    lapack(type, "?getrf", {n, n, inverse, pivots.bytes});
    operands.set(infos_at(infos), static_cast<double>(invert(inverse, pivots)));
    operands.write(square("Ainv", type, c, n, ldc)).assign(inverse);
  };
  call.submit(inverse_cost(type, n), arithmetic, count);
}

void cublas_getrsBatched(Type type, cublasHandle_t handle, Operation trans, Int n, Int nrhs, const void* a,
                         Int lda, const int* pivots, const void* b, Int ldb, int* host_info, Int count) {
  const HostInfo info(host_info);
  const BlasCall call(handle);
  info.check(is_valid(trans), "trans", 1);
  info.check(n >= 0, "n", 2);
  info.check(nrhs >= 0, "nrhs", 3);
  info.check(spans(lda, n), "lda", 5);
  info.check(spans(ldb, n), "ldb", 8);
  if (n == 0 || nrhs == 0) return;
  require(count > 0, CUDA_ERROR_LAUNCH_FAILED);
  const auto solve = [=](Operands& operands) {
    lapack(type, "?getrs",
           {option(trans), n, nrhs, operands.read(square("A", type, a, n, lda)),
            read_pivots(operands, pivots_at(pivots, n), n).bytes,
            operands.update(Matrix{"B", type, b, n, nrhs, ldb}.listed())});
  };
  call.submit(without_steps(solve_cost(type, n, nrhs)), solve, count);
}

void cublas_geqrfBatched(Type type, cublasHandle_t handle, Int m, Int n, const void* a, Int lda,
                         const void* tau, int* host_info, Int count) {
  const BlasCall call(handle);
  const HostInfo info(host_info);
  info.check(m >= 0, "m", 1);
  info.check(n >= 0, "n", 2);
  info.check(spans(lda, m), "lda", 4);
  info.check(count >= 0, "batchSize", 7);
  if (m == 0 || n == 0) return;
  const auto factorize = [=](Operands& operands) {
    lapack(type, "?geqrf",
           {m, n, operands.update(Matrix{"A", type, a, m, n, lda}.listed()),
            operands.write(Matrix{"Tau", type, tau, std::min(m, n)}.listed()).bytes, Workspace::Elements});
  };
  call.submit(cost_of(type, times(m, n, std::min(m, n)), times(m, n, 2)), factorize, count);
}

void cublas_gelsBatched(Type type, cublasHandle_t handle, Operation trans, Int m, Int n, Int nrhs,
                        const void* a, Int lda, const void* c, Int ldc, int* host_info, int* infos,
                        Int count) {
  const BlasCall call(handle);
  const HostInfo info(host_info);
  info.check(m >= 0, "m", 1);
  info.check(nrhs >= 0, "nrhs", 2);
  info.check(n >= 0, "n", 3);
  info.check(spans(lda, m), "lda", 5);
  info.check(spans(ldc, m), "ldc", 7);
  info.check(count >= 0, "batchSize", 8);
  if (m == 0 || n == 0) return;
  require_supported(trans == CUBLAS_OP_N && m >= n);
  const auto solve = [=](Operands& operands) {
    const View factors = operands.update(Matrix{"A", type, a, m, n, lda}.listed());
    const View sides = operands.update(Matrix{"C", type, c, m, nrhs, ldc}.listed());
    const View tau = View::zeros(type, n);
    lapack(type, "?geqrf", {m, n, factors, tau.bytes, Workspace::Elements});
    lapack(type, "?ormqr|?unmqr",
           {'L', is_complex(type) ? 'C' : 'T', m, nrhs, n, factors, tau.bytes, sides, Workspace::Elements});
    blas(type, "?trsm", {'L', 'U', 'N', 'N', n, nrhs, 1.0, factors, sides});
    operands.set(infos_at(infos), static_cast<double>(first_zero_on_diagonal(factors)));
  };
  call.submit(cost_of(type, times(m, n, n + 2 * nrhs), times(m, n + nrhs, 2)), solve, count);
}

}  // namespace heddle::api::math
