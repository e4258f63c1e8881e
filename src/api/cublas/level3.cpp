// Level 3 on symmetric, Hermitian and triangular matrices.
#include "api/cublas/handle.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

constexpr auto check = BlasCall::check;

constexpr double kStepsPerRow = 0.3;  // of a triangular solve

void symmetric_product(Type type, cublasHandle_t handle, std::string_view routine, Side side, Fill uplo,
                       Int m, Int n, const void* alpha, const void* a, Int lda, const void* b, Int ldb,
                       const void* beta, void* c, Int ldc) {
  const BlasCall call(handle);
  const Int order = side == CUBLAS_SIDE_LEFT ? m : n;
  check(is_valid(side), "side");
  check(is_valid(uplo), "uplo");
  check(m >= 0, "m");
  check(n >= 0, "n");
  check(spans(lda, order), "lda");
  check(spans(ldb, m), "ldb");
  check(spans(ldc, m), "ldc");
  if (m == 0 || n == 0) return;
  const Scalar by = call.scalar("alpha", type, alpha);
  const Scalar kept = call.scalar("beta", type, beta);
  call.submit(cost_of(type, times(m, n, order), times(m, n, 2) + times(order, order) / 2),
              [=](Operands& operands) {
                const Number old_factor = operands.value(kept);
                blas(type, routine,
                     {option(side), option(uplo), m, n, operands.value(by),
                      operands.read(Matrix{"A", type, a, order, order, lda}.triangle(option(uplo))),
                      operands.read({"B", type, b, m, n, ldb}), old_factor,
                      operands.accumulate({"C", type, c, m, n, ldc}, old_factor)});
              });
}

// What is added to a triangle of C: A A', or A B' + B A', or A B'.
enum class Update : uint8_t { Square, BothWays, OneWay };

struct Form {
  Type type;
  bool is_hermitian;
  Update update;
};

// BLAS has no routine for it, so the whole product is made, and half of it kept.
void update_one_way(const Form& form, Part part, char trans, Number alpha, const View& a, const View& b,
                    Number beta, const View& c) {
  if (alpha == 0.0 && beta == 1.0) return;
  const char adjoint = form.is_hermitian ? 'C' : 'T';
  const View sums = c.copy(c.type, part);
  blas(c.type, "?gemm",
       {trans, trans == 'N' ? adjoint : 'N', c.rows, c.rows, trans == 'N' ? a.columns : a.rows, alpha, a, b,
        beta, sums});
  for (Int i = 0; form.is_hermitian && i < c.rows; ++i) sums.set(i, i, sums.at(i, i).real());
  c.assign(sums, part);
}

void rank_update(const Form& form, cublasHandle_t handle, Fill uplo, Operation trans, Int n, Int k,
                 const void* alpha, const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c,
                 Int ldc) {
  const BlasCall call(handle);
  const Type type = form.type;
  const bool is_plain = trans == CUBLAS_OP_N;
  const bool has_b = form.update != Update::Square;
  const Operation adjoint = form.is_hermitian ? CUBLAS_OP_C : CUBLAS_OP_T;  // whichever is asked for
  check(is_valid(uplo), "uplo");
  check(is_valid(trans), "trans");
  check(n >= 0, "n");
  check(k >= 0, "k");
  check(spans(lda, is_plain ? n : k), "lda");
  check(!has_b || spans(ldb, is_plain ? n : k), "ldb");
  check(spans(ldc, n), "ldc");
  if (n == 0) return;
  const Scalar by = call.scalar("alpha", form.is_hermitian && !has_b ? real_type(type) : type, alpha);
  const Scalar kept = call.scalar("beta", form.is_hermitian ? real_type(type) : type, beta);
  const double products = times(n, n, k) / (form.update == Update::BothWays ? 1 : 2);
  call.submit(cost_of(type, products, times(n, k) + times(n, n)), [=](Operands& operands) {
    const Number factor = operands.value(by);
    const Number old_factor = operands.value(kept);
    const View left = operands.read(Matrix{"A", type, a, n, k, lda}.transposed_if(!is_plain));
    const View right = has_b ? operands.read(Matrix{"B", type, b, n, k, ldb}.transposed_if(!is_plain)) : left;
    const View sums = operands.accumulate(Matrix{"C", type, c, n, n, ldc}.triangle(option(uplo)), old_factor);
    const char operation = option(is_plain ? trans : adjoint);
    if (form.update == Update::OneWay)
      return update_one_way(form, option(uplo), operation, factor, left, right, old_factor, sums);
    const char* const routines[2][2] = {{"?syrk", "?syr2k"}, {"?herk", "?her2k"}};
    blas(type, routines[form.is_hermitian][has_b],
         {option(uplo), operation, n, k, factor, left, only_if(has_b, right), old_factor, sums});
  });
}

// A triangular matrix that is applied to an m by n one.
struct Triangular {
  [[nodiscard]] Int order() const { return side == CUBLAS_SIDE_LEFT ? m : n; }

  void validate(Int ldb) const {
    check(is_valid(side), "side");
    check(is_valid(uplo), "uplo");
    check(is_valid(trans), "trans");
    check(is_valid(diag), "diag");
    check(m >= 0, "m");
    check(n >= 0, "n");
    check(spans(lda, order()), "lda");
    check(spans(ldb, m), "ldb");
  }

  [[nodiscard]] Cost cost(double steps) const {
    return cost_of(type, times(m, n, order()) / 2, times(m, n, 2) + times(order(), order()) / 2, steps);
  }

  void apply(Operands& operands, std::string_view routine, Number alpha, const View& b) const {
    if (alpha == 0.0) return b.fill(0);
    const Matrix whole{"A", type, a, order(), order(), lda};
    blas(type, routine,
         {option(side), option(uplo), option(trans), option(diag), m, n, alpha,
          operands.read(spread.of(whole.triangle(option(uplo), diag == CUBLAS_DIAG_UNIT))), b});
  }

  Type type;
  Side side;
  Fill uplo;
  Operation trans;
  Diagonal diag;
  Int m, n;
  const void* a;
  Int lda;
  Spread spread;
};

void solve(cublasHandle_t handle, const Triangular& a, const void* alpha, const void* b, Int ldb, Int count) {
  const BlasCall call(handle);
  a.validate(ldb);
  check(count >= 0, "batchcount");
  if (a.m == 0 || a.n == 0) return;
  const auto arithmetic = [=, by = call.scalar("alpha", a.type, alpha)](Operands& operands) {
    const Number factor = operands.value(by);
    a.apply(operands, "?trsm", factor,
            operands.accumulate(a.spread.of({"B", a.type, b, a.m, a.n, ldb}), factor));
  };
  call.submit(a.cost(kStepsPerRow * times(a.order(), 1)), arithmetic, count);
}

}  // namespace

void cublas_symm(Type type, cublasHandle_t handle, Side side, Fill uplo, Int m, Int n, const void* alpha,
                 const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c, Int ldc) {
  symmetric_product(type, handle, "?symm", side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cublas_hemm(Type type, cublasHandle_t handle, Side side, Fill uplo, Int m, Int n, const void* alpha,
                 const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c, Int ldc) {
  symmetric_product(type, handle, "?hemm", side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cublas_syrk(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Int n, Int k,
                 const void* alpha, const void* a, Int lda, const void* beta, void* c, Int ldc) {
  rank_update({type, false, Update::Square}, handle, uplo, trans, n, k, alpha, a, lda, nullptr, 0, beta, c,
              ldc);
}

void cublas_herk(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Int n, Int k,
                 const void* alpha, const void* a, Int lda, const void* beta, void* c, Int ldc) {
  rank_update({type, true, Update::Square}, handle, uplo, trans, n, k, alpha, a, lda, nullptr, 0, beta, c,
              ldc);
}

void cublas_syr2k(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Int n, Int k,
                  const void* alpha, const void* a, Int lda, const void* b, Int ldb, const void* beta,
                  void* c, Int ldc) {
  rank_update({type, false, Update::BothWays}, handle, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c,
              ldc);
}

void cublas_her2k(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Int n, Int k,
                  const void* alpha, const void* a, Int lda, const void* b, Int ldb, const void* beta,
                  void* c, Int ldc) {
  rank_update({type, true, Update::BothWays}, handle, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cublas_syrkx(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Int n, Int k,
                  const void* alpha, const void* a, Int lda, const void* b, Int ldb, const void* beta,
                  void* c, Int ldc) {
  rank_update({type, false, Update::OneWay}, handle, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cublas_herkx(Type type, cublasHandle_t handle, Fill uplo, Operation trans, Int n, Int k,
                  const void* alpha, const void* a, Int lda, const void* b, Int ldb, const void* beta,
                  void* c, Int ldc) {
  rank_update({type, true, Update::OneWay}, handle, uplo, trans, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

void cublas_trsm(Type type, cublasHandle_t handle, Side side, Fill uplo, Operation trans, Diagonal diag,
                 Int m, Int n, const void* alpha, const void* a, Int lda, void* b, Int ldb) {
  solve(handle, {type, side, uplo, trans, diag, m, n, a, lda}, alpha, b, ldb, 1);
}

void cublas_trsmBatched(Type type, cublasHandle_t handle, Side side, Fill uplo, Operation trans,
                        Diagonal diag, Int m, Int n, const void* alpha, const void* a, Int lda, const void* b,
                        Int ldb, Int count) {
  solve(handle, {type, side, uplo, trans, diag, m, n, a, lda, kListed}, alpha, b, ldb, count);
}

// Unlike BLAS's, it leaves B as it is, unless that is C too.
void cublas_trmm(Type type, cublasHandle_t handle, Side side, Fill uplo, Operation trans, Diagonal diag,
                 Int m, Int n, const void* alpha, const void* a, Int lda, const void* b, Int ldb, void* c,
                 Int ldc) {
  const BlasCall call(handle);
  const Triangular triangle{type, side, uplo, trans, diag, m, n, a, lda};
  triangle.validate(ldb);
  check(spans(ldc, m), "ldc");
  if (m == 0 || n == 0) return;
  call.submit(triangle.cost(0), [=, by = call.scalar("alpha", type, alpha)](Operands& operands) {
    const View input = operands.read({"B", type, b, m, n, ldb});
    const View product = operands.write({"C", type, c, m, n, ldc});
    product.assign(input);
    triangle.apply(operands, "?trmm", operands.value(by), product);
  });
}

}  // namespace heddle::api::math
