// cuBLAS's general matrix products: single, batched and grouped, in one precision or several.
#include <vector>

#include "api/cublas/handle.h"
#include "api/cublas/product.h"

namespace heddle::api::math {
namespace {

constexpr auto check = BlasCall::check;

constexpr int kAutotune = 999;  // which not every CUDA 13 toolkit names

struct Given {
  const void* address;
  Type type;
  Int leading;
  Spread spread;
};

struct Gemm {
  Operation transa, transb;
  Int m, n, k;
  const void* alpha;
  Given a, b;
  const void* beta;
  Given c;
  cublasComputeType_t compute;
  Int count = 1;
  cublasGemmAlgo_t algorithm = CUBLAS_GEMM_DEFAULT;
};

cublasComputeType_t compute_for(Type type) {
  if (type == CUDA_R_16F) return CUBLAS_COMPUTE_16F;
  return real_type(type) == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F;
}

bool is_known(cublasGemmAlgo_t algorithm) {
  return (algorithm >= CUBLAS_GEMM_DEFAULT && algorithm <= CUBLAS_GEMM_ALGO23) ||
         (algorithm >= CUBLAS_GEMM_DEFAULT_TENSOR_OP && algorithm <= CUBLAS_GEMM_ALGO15_TENSOR_OP) ||
         algorithm == kAutotune;
}

// The card's integer kernels load four bytes at a time.
bool suits_integer_kernels(const Gemm& gemm) {
  const auto is_aligned = [](const Given& given) {
    return given.leading % 4 == 0 && reinterpret_cast<uintptr_t>(given.address) % 4 == 0;
  };
  return is_aligned(gemm.a) && is_aligned(gemm.b) &&
         (gemm.transb == CUBLAS_OP_N || (gemm.m % 4 == 0 && (gemm.transa == CUBLAS_OP_N || gemm.k % 4 == 0)));
}

void validate(const Gemm& gemm) {
  check(is_valid(gemm.transa), "transa");
  check(is_valid(gemm.transb), "transb");
  check(gemm.m >= 0, "m");
  check(gemm.n >= 0, "n");
  check(gemm.k >= 0, "k");
  check(spans(gemm.a.leading, gemm.transa == CUBLAS_OP_N ? gemm.m : gemm.k), "lda");
  check(spans(gemm.b.leading, gemm.transb == CUBLAS_OP_N ? gemm.k : gemm.n), "ldb");
  check(spans(gemm.c.leading, gemm.m), "ldc");
  check(is_known(gemm.algorithm), "algo");
  require(gemm.count >= 0 || !function_name().starts_with("cublasGemm"), CUDA_ERROR_LAUNCH_FAILED);
  check(gemm.count >= 0, "batchcount");
  require(!is_8_bit_float(gemm.a.type));
  require_supported(gemm.a.type == gemm.b.type && can_multiply(gemm.a.type, gemm.c.type, gemm.compute));
  require_supported(gemm.c.type != CUDA_R_32I || suits_integer_kernels(gemm));
}

Factor factor_of(std::string_view name, const Given& given, Operation operation, Int rows, Int columns) {
  const Matrix matrix{name, given.type, given.address, rows, columns, given.leading};
  return {given.spread.of(matrix.transposed_if(operation != CUBLAS_OP_N)), option(operation)};
}

void submit(const BlasCall& call, const Gemm& gemm) {
  if (gemm.m == 0 || gemm.n == 0) return;
  const bool allows_tf32 = (call.settings.math_mode & 7) == CUBLAS_TF32_TENSOR_OP_MATH;
  const auto compute =
      allows_tf32 && gemm.compute == CUBLAS_COMPUTE_32F ? CUBLAS_COMPUTE_32F_FAST_TF32 : gemm.compute;
  const Scalar alpha = call.scalar("alpha", scale_type(compute, gemm.c.type), gemm.alpha);
  const Scalar beta = call.scalar("beta", alpha.place.type, gemm.beta);
  const Factor a = factor_of("A", gemm.a, gemm.transa, gemm.m, gemm.k);
  const Factor b = factor_of("B", gemm.b, gemm.transb, gemm.k, gemm.n);
  const Matrix c = factor_of("C", gemm.c, CUBLAS_OP_N, gemm.m, gemm.n).matrix;
  const Type work = sum_type(compute, c.type);
  const auto arithmetic = [=](Operands& operands) {
    const Number kept = operands.value(beta);
    const View result = operands.accumulate(c, kept);
    const View sums = kept == 0.0 && c.type != work ? View::zeros(work, c.rows, c.columns) : result.as(work);
    multiply(operands, compute, operands.value(alpha), a, b, kept, sums);
    result.assign(sums);
  };
  call.submit(product_cost(gemm.a.type, compute, gemm.m, gemm.n, gemm.k), arithmetic, gemm.count);
}

void run(cublasHandle_t handle, const Gemm& gemm) {
  const BlasCall call(handle);
  validate(gemm);
  submit(call, gemm);
}

// An array of sizes in the host's memory.
Int size_at(Integers sizes, Int index) {
  require(sizes.address != nullptr);
  return static_cast<Int>(
      load(sizes.type, static_cast<const std::byte*>(sizes.address) + index * size_of(sizes.type)).real());
}

}  // namespace

void cublas_gemm(Type type, cublasHandle_t handle, Operation transa, Operation transb, Int m, Int n, Int k,
                 const void* alpha, const void* a, Int lda, const void* b, Int ldb, const void* beta, void* c,
                 Int ldc) {
  run(handle, {transa,
               transb,
               m,
               n,
               k,
               alpha,
               {a, type, lda},
               {b, type, ldb},
               beta,
               {c, type, ldc},
               compute_for(type)});
}

void cublas_gemmEx(Type type, cublasHandle_t handle, Operation transa, Operation transb, Int m, Int n, Int k,
                   const void* alpha, const void* a, Type a_type, Int lda, const void* b, Type b_type,
                   Int ldb, const void* beta, void* c, Type c_type, Int ldc) {
  require_supported(is_complex(c_type) == is_complex(type));
  run(handle, {transa,
               transb,
               m,
               n,
               k,
               alpha,
               {a, a_type, lda},
               {b, b_type, ldb},
               beta,
               {c, c_type, ldc},
               CUBLAS_COMPUTE_32F});
}

void cublasGemmEx(cublasHandle_t handle, Operation transa, Operation transb, Int m, Int n, Int k,
                  const void* alpha, const void* a, Type a_type, Int lda, const void* b, Type b_type, Int ldb,
                  const void* beta, void* c, Type c_type, Int ldc, cublasComputeType_t compute,
                  cublasGemmAlgo_t algorithm) {
  run(handle, {transa,
               transb,
               m,
               n,
               k,
               alpha,
               {a, a_type, lda},
               {b, b_type, ldb},
               beta,
               {c, c_type, ldc},
               compute,
               1,
               algorithm});
}

void cublasGemmBatchedEx(cublasHandle_t handle, Operation transa, Operation transb, Int m, Int n, Int k,
                         const void* alpha, const void* a, Type a_type, Int lda, const void* b, Type b_type,
                         Int ldb, const void* beta, const void* c, Type c_type, Int ldc, Int count,
                         cublasComputeType_t compute, cublasGemmAlgo_t algorithm) {
  run(handle, {transa,
               transb,
               m,
               n,
               k,
               alpha,
               {a, a_type, lda, kListed},
               {b, b_type, ldb, kListed},
               beta,
               {c, c_type, ldc, kListed},
               compute,
               count,
               algorithm});
}

void cublas_gemmBatched(Type type, cublasHandle_t handle, Operation transa, Operation transb, Int m, Int n,
                        Int k, const void* alpha, const void* a, Int lda, const void* b, Int ldb,
                        const void* beta, const void* c, Int ldc, Int count) {
  math::cublasGemmBatchedEx(handle, transa, transb, m, n, k, alpha, a, type, lda, b, type, ldb, beta, c, type,
                            ldc, count, compute_for(type), CUBLAS_GEMM_DEFAULT);
}

void cublasGemmStridedBatchedEx(cublasHandle_t handle, Operation transa, Operation transb, Int m, Int n,
                                Int k, const void* alpha, const void* a, Type a_type, Int lda, Int a_stride,
                                const void* b, Type b_type, Int ldb, Int b_stride, const void* beta, void* c,
                                Type c_type, Int ldc, Int c_stride, Int count, cublasComputeType_t compute,
                                cublasGemmAlgo_t algorithm) {
  run(handle, {transa,
               transb,
               m,
               n,
               k,
               alpha,
               {a, a_type, lda, {a_stride}},
               {b, b_type, ldb, {b_stride}},
               beta,
               {c, c_type, ldc, {c_stride}},
               compute,
               count,
               algorithm});
}

void cublas_gemmStridedBatched(Type type, cublasHandle_t handle, Operation transa, Operation transb, Int m,
                               Int n, Int k, const void* alpha, const void* a, Int lda, Int a_stride,
                               const void* b, Int ldb, Int b_stride, const void* beta, void* c, Int ldc,
                               Int c_stride, Int count) {
  math::cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, type, lda, a_stride, b, type,
                                   ldb, b_stride, beta, c, type, ldc, c_stride, count, compute_for(type),
                                   CUBLAS_GEMM_DEFAULT);
}

void cublasGemmGroupedBatchedEx(cublasHandle_t handle, const Operation* transa, const Operation* transb,
                                Integers m, Integers n, Integers k, const void* alpha, const void* a,
                                Type a_type, Integers lda, const void* b, Type b_type, Integers ldb,
                                const void* beta, const void* c, Type c_type, Integers ldc, Int groups,
                                Integers sizes, cublasComputeType_t compute) {
  const BlasCall call(handle);
  require_supported(!call.has_device_scalars());
  check(groups >= 0, "group_count");
  require(groups == 0 || (transa != nullptr && transb != nullptr && alpha != nullptr && beta != nullptr));
  std::vector<Gemm> all;
  for (Int group = 0, first = 0; group < groups; first += size_at(sizes, group++)) {
    const auto factor = [&](const void* factors) {
      return static_cast<const std::byte*>(factors) + group * size_of(scale_type(compute, c_type));
    };
    const auto given = [&](const void* list, Type type, Integers leading) {
      return Given{static_cast<const void* const*>(list) + first, type, size_at(leading, group), kListed};
    };
    validate(
        all.emplace_back(Gemm{transa[group], transb[group], size_at(m, group), size_at(n, group),
                              size_at(k, group), factor(alpha), given(a, a_type, lda), given(b, b_type, ldb),
                              factor(beta), given(c, c_type, ldc), compute, size_at(sizes, group)}));
  }
  for (const Gemm& gemm : all) submit(call, gemm);
}

void cublas_gemmGroupedBatched(Type type, cublasHandle_t handle, const Operation* transa,
                               const Operation* transb, Integers m, Integers n, Integers k, const void* alpha,
                               const void* a, Integers lda, const void* b, Integers ldb, const void* beta,
                               const void* c, Integers ldc, Int groups, Integers sizes) {
  math::cublasGemmGroupedBatchedEx(handle, transa, transb, m, n, k, alpha, a, type, lda, b, type, ldb, beta,
                                   c, type, ldc, groups, sizes, compute_for(type));
}

}  // namespace heddle::api::math
