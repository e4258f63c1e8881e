// Solves A x = b for a positive definite A three ways: with its own kernels, with cuBLAS on the same resident
// data, and with cuSOLVER between copies. Build with -lcublas -lcusolver.
// Usage: cholesky [ORDER]
#include <cusolverDn.h>

#include "tour.h"

#define CHECK_LIBRARY(call) expect((call) == 0, #call " failed")

// A = L L', a band of kBand columns at a time: factorise its top square, solve for the panel below that, and
// take the panel's square from the rest. Matrices are column-major, and only the lower triangle is used.
constexpr int kBand = 32;

__global__ void factorise_square(double* a, int n) {
  const int row = threadIdx.x;
  for (int j = 0; j < kBand; ++j) {
    double rest = row >= j ? a[j * n + row] : 0;
    for (int k = 0; k < j && row >= j; ++k) rest -= a[k * n + row] * a[k * n + j];
    const double pivot = sqrt(__shfl_sync(~0u, rest, j));
    if (row >= j) a[j * n + row] = rest / pivot;
    __syncwarp();
  }
}

__global__ void solve_panel(const double* square, double* panel, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 0; j < kBand; ++j) {
    double rest = panel[j * n + row];
    for (int k = 0; k < j; ++k) rest -= panel[k * n + row] * square[k * n + j];
    panel[j * n + row] = rest / square[j * n + j];
  }
}

__global__ void subtract_square(const double* panel, double* rest, int n) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < column) return;
  double sum = 0;
  for (int k = 0; k < kBand; ++k) sum += panel[k * n + row] * panel[k * n + column];
  rest[column * n + row] -= sum;
}

// L y = b and then L' x = y, in one block: each unknown needs the one before it.
__global__ void substitute(const double* l, double* x, int n) {
  for (int step = 0; step < 2 * n; ++step) {
    const bool is_forward = step < n;
    const int j = is_forward ? step : 2 * n - 1 - step;
    const double known = x[j] / l[j * n + j];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) {
      if (i == j) x[i] = known;
      if (is_forward ? i > j : i < j) x[i] -= known * (is_forward ? l[j * n + i] : l[i * n + j]);
    }
    __syncthreads();
  }
}

template <class FinishBand>
void factorise(double* a, int n, FinishBand finish_band) {
  for (int first = 0; first < n; first += kBand) {
    double* square = a + first * n + first;
    factorise_square<<<1, kBand>>>(square, n);
    if (const int rows = n - first - kBand)
      finish_band(square, square + kBand, square + kBand * (n + 1), rows);
  }
}

int main(int argc, char** argv) {
  const int n = size_argument(argc, argv, 1024, kBand, 16384);
  std::vector<double> a(static_cast<size_t>(n) * n), b(n);  // b is made so that x is all ones
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) b[i] += a[j * n + i] = i == j ? n : scramble(i * j) % 1000 / 1000.0;
  }
  const DeviceArray<double> l(a.size()), x(n);
  const auto upload = [&] {
    CHECK(cudaMemcpy(l, a.data(), a.size() * sizeof(double), cudaMemcpyHostToDevice));
    CHECK(cudaMemcpy(x, b.data(), n * sizeof(double), cudaMemcpyHostToDevice));
  };
  const auto solve_by = [&](const std::string& label, auto solve) {
    float microseconds = 0;
    for (int run = 0; run < 2; ++run) {  // the first also loads the kernels
      upload();
      microseconds = time_once(solve);
    }
    print_time(label, microseconds);
    for (const double value : x.to_host()) expect(std::abs(value - 1) < 1e-10, label + ": x is wrong");
  };

  solve_by("own kernels", [&] {
    factorise(l, n, [&](double* square, double* panel, double* rest, int rows) {
      solve_panel<<<rows / kBand, kBand>>>(square, panel, n);
      subtract_square<<<dim3(rows / kBand, rows / 8), dim3(kBand, 8)>>>(panel, rest, n);
    });
    substitute<<<1, 256>>>(l, x, n);
  });

  constexpr auto kLower = CUBLAS_FILL_MODE_LOWER;
  cublasHandle_t blas;
  CHECK_LIBRARY(cublasCreate(&blas));
  solve_by("cuBLAS, data resident", [&] {
    const double one = 1, minus_one = -1;
    factorise(l, n, [&](double* square, double* panel, double* rest, int rows) {
      CHECK_LIBRARY(cublasDtrsm(blas, CUBLAS_SIDE_RIGHT, kLower, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT, rows,
                                kBand, &one, square, n, panel, n));
      CHECK_LIBRARY(cublasDsyrk(blas, kLower, CUBLAS_OP_N, rows, kBand, &minus_one, panel, n, &one, rest, n));
    });
    for (const auto operation : {CUBLAS_OP_N, CUBLAS_OP_T})
      CHECK_LIBRARY(cublasDtrsv(blas, kLower, operation, CUBLAS_DIAG_NON_UNIT, n, l, n, x, 1));
  });
  CHECK_LIBRARY(cublasDestroy(blas));

  cusolverDnHandle_t solver;
  int work_size = 0;
  CHECK_LIBRARY(cusolverDnCreate(&solver));
  CHECK_LIBRARY(cusolverDnDpotrf_bufferSize(solver, kLower, n, l, n, &work_size));
  const DeviceArray<double> work(work_size);
  const DeviceArray<int> info(2);
  solve_by("cuSOLVER, with copies", [&] {
    upload();
    CHECK_LIBRARY(cusolverDnDpotrf(solver, kLower, n, l, n, work, work_size, info));
    CHECK_LIBRARY(cusolverDnDpotrs(solver, kLower, n, 1, l, n, x, n, info + 1));
    x.to_host();
  });
  expect(info.to_host() == std::vector<int>(2), "cuSOLVER found that A is not positive definite");
  CHECK_LIBRARY(cusolverDnDestroy(solver));
  std::printf("all three solved %d equations\n", n);
}
