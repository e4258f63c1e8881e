// cuSOLVER syevd and gesvd in double precision: values, vectors up to sign, residuals, rank deficiency and
// bad arguments.
//
// nvcc: -arch=sm_90 -lcusolver
#include <cusolverDn.h>

#include <cmath>

#include "../case.h"
void show(const char* label, const std::vector<double>& v, int step) {
  printf("%s", label);
  for (size_t k = 0; k < v.size(); k += step) printf(" ~%.6e", v[k]);
  printf("\n");
}
int main() {
  cusolverDnHandle_t h;
  CHECK(cusolverDnCreate(&h));
  const int n = 25, ld = 27, m = 31, cols = 9;
  int size, *info = zeros<int>(1);
  auto host = random_ints<double>(ld * n, -50, 50, 1);
  double *a, *w = zeros<double>(n);
  auto eigen = [&](cusolverEigMode_t job, cublasFillMode_t half, int order) {
    a = upload(host);
    CHECK(cusolverDnDsyevd_bufferSize(h, job, half, order, a, ld, w, &size));
    CHECK(cusolverDnDsyevd(h, job, half, order, a, ld, w, zeros<double>(size + 1), size, info));
    return download(w, order);
  };
  show("eigenvalues_upper", eigen(CUSOLVER_EIG_MODE_NOVECTOR, CUBLAS_FILL_MODE_UPPER, n), 6);
  show("eigenvalue_of_order_1", eigen(CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_UPPER, 1), 1);
  auto values = eigen(CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n), v = download(a, ld * n);
  show("eigenvalues_lower", values, 6);
  double residual = 0, skew = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double av = 0, dot = 0;
      for (int k = 0; k < n; k++) {
        av += host[std::min(i, k) * ld + std::max(i, k)] * v[j * ld + k];
        dot += v[i * ld + k] * v[j * ld + k];
      }
      residual = fmax(residual, fabs(av - values[j] * v[j * ld + i]));
      skew = fmax(skew, fabs(dot - (i == j)));
    }
  printf("syevd info %d residual_small %d orthonormal %d\n", download(info, 1)[0], residual < 1e-9,
         skew < 1e-12);
  show("top_eigenvector_magnitudes",
       {fabs(v[(n - 1) * ld]), fabs(v[(n - 1) * ld + 11]), fabs(v[(n - 1) * ld + n - 1])}, 1);
  auto tall = random_ints<double>(m * cols, -50, 50, 2);
  double *u = zeros<double>(m * m), *vt = zeros<double>(cols * cols);
  CHECK(cusolverDnDgesvd_bufferSize(h, m, cols, &size));
  double* work = zeros<double>(size + 1);
  CHECK(
      cusolverDnDgesvd(h, 'A', 'A', m, cols, upload(tall), m, w, u, m, vt, cols, work, size, nullptr, info));
  auto s = download(w, cols), hu = download(u, m * m), hv = download(vt, cols * cols);
  show("singular_values", s, 2);
  residual = 0;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < cols; j++) {
      double x = 0;
      for (int k = 0; k < cols; k++) x += hu[k * m + i] * s[k] * hv[j * cols + k];
      residual = fmax(residual, fabs(x - tall[j * m + i]));
    }
  printf("gesvd info %d reconstructs %d\n", download(info, 1)[0], residual < 1e-9);
  for (int i = 0; i < m; i++) tall[8 * m + i] = tall[i] - 2 * tall[m + i];
  CHECK(cusolverDnDgesvd(h, 'N', 'N', m, cols, upload(tall), m, w, nullptr, m, nullptr, cols, work, size,
                         nullptr, info));
  show("rank_deficient_values", download(w, cols), 2);
  printf("gesvd_wide_matrix %d\n", cusolverDnDgesvd(h, 'N', 'N', cols, m, upload(tall), cols, w, u, m, u, m,
                                                    work, size, nullptr, info));
  printf("syevd_small_lda %d\n", cusolverDnDsyevd(h, CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, n, a,
                                                  n - 1, w, work, size, info));
}
