// cuBLAS levels 1 and 2 in single precision: increments, transposes, leading dimensions, pointer modes and
// bad arguments.
//
// nvcc: -arch=sm_90 -lcublas
#include <cublas_v2.h>

#include <cmath>

#include "../case.h"
// All values are small integers, so every order of summation gives the same result.
void show(const char* label, const float* v, int n) {
  auto h = download(v, n);
  for (float& x : h) x += 0.f;
  printf("%s %016llx\n", label, hash_of(h));
}
int main() {
  const int n = 1003, rows = 37, cols = 23, lda = 41;
  cublasHandle_t h;
  CHECK(cublasCreate(&h));
  float r, two = 2, minus = -3, zero = 0;
  int at;
  auto fresh = [](int seed) { return upload(random_ints<float>(n, -9, 9, seed)); };
  float *x = fresh(1), *y = fresh(2), *a = fresh(3);
  CHECK(cublasSdot(h, n, x, 1, y, 1, &r));
  printf("dot %g\n", r);
  CHECK(cublasSdot(h, 300, x, 3, y, -2, &r));
  printf("dot_negative_increment %g\n", r);
  CHECK(cublasSdot(h, 0, x, 1, y, 1, &r));
  printf("dot_empty %g\n", r);
  CHECK(cublasSasum(h, 500, x, 2, &r));
  printf("asum %g\n", r);
  CHECK(cublasSnrm2(h, n, x, 1, &r));
  printf("nrm2 ~%.6e\n", r);
  CHECK(cublasIsamax(h, n, x, 1, &at));
  printf("iamax_first_of_ties %d\n", at);
  CHECK(cublasIsamin(h, 200, x, 5, &at));
  printf("iamin %d\n", at);
  CHECK(cublasIsamax(h, 0, x, 1, &at));
  printf("iamax_empty %d\n", at);
  CHECK(cublasSaxpy(h, 333, &minus, x, 2, y, 3));
  show("axpy", y, n);
  CHECK(cublasSscal(h, 100, &two, y, 7));
  show("scal", y, n);
  CHECK(cublasScopy(h, 250, x, -1, y, 4));
  show("copy_reversed", y, n);
  CHECK(cublasSswap(h, 77, x, 13, y, 1));
  show("swap", x, n);
  CHECK(cublasSrot(h, 90, x, 1, y, 2, &two, &minus));
  show("rot", y, n);
  float* scalar = zeros<float>(1);
  x = fresh(4);
  y = fresh(5);
  CHECK(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_DEVICE));
  CHECK(cublasSdot(h, 50, x, 1, y, 1, scalar));
  CHECK(cublasSaxpy(h, n, scalar, x, 1, y, 1));
  show("device_pointer_mode", y, n);
  CHECK(cublasSetPointerMode(h, CUBLAS_POINTER_MODE_HOST));
  y = fresh(6);
  CHECK(cublasSgemv(h, CUBLAS_OP_N, rows, cols, &two, a, lda, x, 1, &minus, y, 1));
  show("gemv", y, n);
  CHECK(cublasSgemv(h, CUBLAS_OP_T, rows, cols, &minus, a, lda, x, -2, &two, y, 3));
  show("gemv_transposed", y, n);
  y = upload(std::vector<float>(rows, NAN));
  CHECK(cublasSgemv(h, CUBLAS_OP_N, rows, cols, &two, a, lda, x, 1, &zero, y, 1));
  show("gemv_beta_zero_ignores_nan", y, rows);
  y = fresh(7);
  CHECK(cublasSsymv(h, CUBLAS_FILL_MODE_LOWER, cols, &two, a, lda, x, 1, &minus, y, 2));
  show("symv", y, n);
  y = fresh(8);
  CHECK(cublasStrmv(h, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, cols, a, lda, y, 1));
  show("trmv", y, n);
  y = fresh(9);
  CHECK(cublasStrsv(h, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_UNIT, 5, a, lda, y, 1));
  printf("trsv");
  for (float v : download(y, 5)) printf(" ~%.6e", v);
  printf("\n");
  y = fresh(10);
  CHECK(cublasSger(h, rows, cols, &minus, x, 1, y, 2, a, lda));
  show("ger", a, n);
  CHECK(cublasSsyr(h, CUBLAS_FILL_MODE_UPPER, cols, &two, x, 3, a, lda));
  show("syr", a, n);
  printf("gemv_small_lda %d\n", cublasSgemv(h, CUBLAS_OP_N, rows, cols, &two, a, rows - 1, x, 1, &two, y, 1));
  printf("gemv_zero_increment %d\n", cublasSgemv(h, CUBLAS_OP_N, rows, cols, &two, a, lda, x, 0, &two, y, 1));
  printf("axpy_negative_length %d\n", cublasSaxpy(h, -1, &two, x, 1, y, 1));
  printf("null_handle %d\n", cublasSscal(nullptr, 1, &two, x, 1));
  CHECK(cublasDestroy(h));
}
