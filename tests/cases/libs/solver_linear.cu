// cuSOLVER in double precision: Cholesky, LU and QR factorisations and solves, with the info codes of
// singular and indefinite matrices.
//
// nvcc: -arch=sm_90 -lcusolver
#include <cusolverDn.h>

#include "../case.h"
constexpr int N = 21, LD = 24;
void show(const char* label, const double* v, int count, int step) {
  auto h = download(v, (count - 1) * step + 1);
  printf("%s", label);
  for (int k = 0; k < count; k++) printf(" ~%.6e", h[k * step]);
  printf("\n");
}
int main() {
  cusolverDnHandle_t h;
  CHECK(cusolverDnCreate(&h));
  int size, *info = zeros<int>(1), *pivots = zeros<int>(N);
  auto general = random_ints<double>(LD * N, -9999, 9999, 1),
       rhs = random_ints<double>(LD * 2, -9999, 9999, 2);
  std::vector<double> definite(LD * N);
  for (double& x : general) x /= 1000;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      double& x = definite[j * LD + i];
      x = i == j ? 50 : 0;
      for (int k = 0; k < N; k++) x += general[k * LD + i] * general[k * LD + j];
    }
  auto work = [&] { return zeros<double>(size + 1); };
  auto report = [&](const char* label) { printf("%s info %d\n", label, download(info, 1)[0]); };
  double *a = upload(definite), *b = upload(rhs), *tau = zeros<double>(N);
  const auto LOWER = CUBLAS_FILL_MODE_LOWER;
  CHECK(cusolverDnDpotrf_bufferSize(h, LOWER, N, a, LD, &size));
  CHECK(cusolverDnDpotrf(h, LOWER, N, a, LD, work(), size, info));
  report("potrf");
  show("potrf_diagonal", a, 5, 5 * (LD + 1));
  show("potrf_last_row", a + N - 1, 4, 6 * LD);
  CHECK(cusolverDnDpotrs(h, LOWER, N, 2, a, LD, b, LD, info));
  report("potrs");
  show("potrs_solution", b, 5, 11);
  definite[7 * (LD + 1)] = -1;
  CHECK(cusolverDnDpotrf(h, LOWER, N, upload(definite), LD, work(), size, info));
  report("potrf_indefinite");
  a = upload(general);
  CHECK(cusolverDnDgetrf_bufferSize(h, N, N, a, LD, &size));
  CHECK(cusolverDnDgetrf(h, N, N, a, LD, work(), pivots, info));
  report("getrf");
  printf("getrf_pivots");
  for (int p : download(pivots, N)) printf(" %d", p);
  printf("\n");
  show("getrf_diagonal", a, 5, 5 * (LD + 1));
  CHECK(cusolverDnDgetrs(h, CUBLAS_OP_N, N, 2, a, LD, pivots, b = upload(rhs), LD, info));
  show("getrs_solution", b, 5, 11);
  CHECK(cusolverDnDgetrs(h, CUBLAS_OP_T, N, 1, a, LD, pivots, b = upload(rhs), LD, info));
  show("getrs_transposed", b, 5, 5);
  auto singular = general;
  for (int i = 0; i < N; i++) singular[12 * LD + i] = 0;
  CHECK(cusolverDnDgetrf(h, N, N, upload(singular), LD, work(), pivots, info));
  report("getrf_singular");
  a = upload(general);
  CHECK(cusolverDnDgeqrf_bufferSize(h, N, 9, a, LD, &size));
  CHECK(cusolverDnDgeqrf(h, N, 9, a, LD, tau, work(), size, info));
  report("geqrf");
  show("geqrf_diagonal", a, 5, 2 * (LD + 1));
  show("geqrf_tau", tau, 5, 2);
  CHECK(cusolverDnDorgqr_bufferSize(h, N, 9, 9, a, LD, tau, &size));
  CHECK(cusolverDnDorgqr(h, N, 9, 9, a, LD, tau, work(), size, info));
  show("orgqr_row", a + 3, 5, 2 * LD);
  printf("potrf_small_lda %d\n", cusolverDnDpotrf(h, LOWER, N, a, N - 1, work(), size, info));
  printf("destroy %d\n", cusolverDnDestroy(h));
}
