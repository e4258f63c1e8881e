// cuBLAS level 3 in single precision: gemm with every transpose and degenerate sizes, batches, GemmEx, and
// symmetric and triangular products.
//
// nvcc: -arch=sm_90 -lcublas
#include <cublas_v2.h>

#include <cmath>

#include "../case.h"
constexpr int M = 37, N = 29, K = 43, LD = 48, SIZE = LD * LD;
// All values are small integers, so every order of summation gives the same result.
template <class T = float>
T* fresh(int seed) {
  auto v = random_ints<float>(SIZE, -7, 7, seed);
  return upload(std::vector<T>(v.begin(), v.end()));
}
void show(const char* label, const float* v, int n = SIZE) {
  auto h = download(v, n);
  for (float& x : h) x += 0.f;
  printf("%s %016llx\n", label, hash_of(h));
}
int main() {
  cublasHandle_t h;
  CHECK(cublasCreate(&h));
  float *a = fresh(1), *b = fresh(2), *c, alpha = 2, beta = -3, zero = 0;
  const auto PLAIN = CUBLAS_OP_N, TURNED = CUBLAS_OP_T;
  for (auto ta : {PLAIN, TURNED})
    for (auto tb : {PLAIN, TURNED}) {
      CHECK(cublasSgemm(h, ta, tb, M, N, K, &alpha, a, LD, b, LD - 1, &beta, c = fresh(3), LD - 5));
      printf("gemm_%c%c", "nt"[ta], "nt"[tb]);
      show("", c);
    }
  c = upload(std::vector<float>(M * N, NAN));
  CHECK(cublasSgemm(h, PLAIN, PLAIN, M, N, K, &alpha, a, LD, b, LD, &zero, c, M));
  show("beta_zero_ignores_nan", c, M * N);
  CHECK(cublasSgemm(h, PLAIN, PLAIN, M, N, 0, &alpha, a, LD, b, LD, &beta, c = fresh(3), LD));
  show("depth_zero_scales", c);
  CHECK(cublasSgemm(h, PLAIN, PLAIN, 0, N, K, &alpha, a, LD, b, LD, &beta, c = fresh(3), LD));
  show("no_rows", c);
  CHECK(cublasSgemmStridedBatched(h, TURNED, PLAIN, 7, 9, 11, &alpha, a, 12, 100, b, 11, 0, &beta,
                                  c = fresh(3), 8, 80, 13));
  show("strided_batched", c);
  c = fresh(3);
  CHECK(cublasSgemmBatched(h, PLAIN, TURNED, 5, 6, 17, &alpha, upload(std::vector<float*>{a + 400, a, a + 8}),
                           5, upload(std::vector<float*>{b, b, b + 200}), 6, &beta,
                           upload(std::vector<float*>{c + 800, c + 40, c}), 5, 3));
  show("pointer_batched", c);
  CHECK(cublasGemmEx(h, TURNED, PLAIN, M, N, K, &alpha, fresh<__half>(1), CUDA_R_16F, LD, fresh<__half>(2),
                     CUDA_R_16F, LD, &beta, c = fresh(3), CUDA_R_32F, LD, CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT));
  show("gemm_ex_half_inputs", c);
  CHECK(cublasGemmEx(h, PLAIN, PLAIN, M, N, K, &alpha, a, CUDA_R_32F, LD, b, CUDA_R_32F, LD, &beta,
                     c = fresh(3), CUDA_R_32F, LD, CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_GEMM_DEFAULT));
  show("gemm_ex_tf32", c);
  CHECK(cublasSsymm(h, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, M, N, &alpha, a, LD, b, LD, &beta,
                    c = fresh(3), LD));
  show("symm", c);
  CHECK(cublasSsyrk(h, CUBLAS_FILL_MODE_LOWER, TURNED, N, K, &alpha, a, LD, &beta, c = fresh(3), LD));
  show("syrk", c);
  CHECK(cublasSgeam(h, TURNED, PLAIN, M, N, &alpha, a, LD, &beta, b, LD, c = fresh(3), LD));
  show("geam", c);
  CHECK(cublasStrmm(h, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, PLAIN, CUBLAS_DIAG_NON_UNIT, M, N, &alpha, a,
                    LD, b, LD, c = fresh(3), LD));
  show("trmm", c);
  CHECK(cublasStrsm(h, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, PLAIN, CUBLAS_DIAG_UNIT, 4, 2, &alpha, a, LD,
                    c = fresh(3), 4));
  printf("trsm");
  for (float v : download(c, 8)) printf(" ~%.6e", v);
  printf("\n");
  printf("small_ldc %d\n", cublasSgemm(h, PLAIN, PLAIN, M, N, K, &alpha, a, LD, b, LD, &beta, c, M - 1));
  printf("negative_size %d\n", cublasSgemm(h, PLAIN, PLAIN, M, -1, K, &alpha, a, LD, b, LD, &beta, c, LD));
  printf("bad_operation %d\n",
         cublasSgemm(h, (cublasOperation_t)9, PLAIN, M, N, K, &alpha, a, LD, b, LD, &beta, c, LD));
  CHECK(cublasDestroy(h));
}
