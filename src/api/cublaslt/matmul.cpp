// cuBLASLt's D = epilogue(alpha op(A) op(B) + beta C), and the choice of its algorithm, of which Heddle has
// one.
#include <optional>

#include "api/cublas/handle.h"
#include "api/cublaslt/epilogue.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

// Factors on the device that bring 8-bit floats into range. A null address stands for 1.
struct Scales {
  explicit Scales(const Descriptor& matmul) {
    const auto at = [&](std::string_view name, int attribute) {
      return Matrix{name, CUDA_R_32F, matmul.get<void*>(attribute)};
    };
    a = {at("A's scale", CUBLASLT_MATMUL_DESC_A_SCALE_POINTER), 1};
    b = {at("B's scale", CUBLASLT_MATMUL_DESC_B_SCALE_POINTER), 1};
    c = {at("C's scale", CUBLASLT_MATMUL_DESC_C_SCALE_POINTER), 1};
    d = {at("D's scale", CUBLASLT_MATMUL_DESC_D_SCALE_POINTER), 1};
    greatest = at("amax", CUBLASLT_MATMUL_DESC_AMAX_D_POINTER);
    for (int mode = CUBLASLT_MATMUL_DESC_A_SCALE_MODE; mode <= CUBLASLT_MATMUL_DESC_D_SCALE_MODE; ++mode)
      require_provided(matmul.get(mode) == CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F,
                       "vectors or blocks of scales");
  }

  [[nodiscard]] bool any() const {
    return std::ranges::any_of(std::initializer_list<Matrix>{a.place, b.place, c.place, d.place, greatest},
                               [](const Matrix& each) { return each.address != nullptr; });
  }

  Scalar a, b, c, d;
  Matrix greatest;  // receives the greatest magnitude in D, before it is scaled
};

struct Matmul {
  Matmul(const Descriptor& matmul, const Layout& left, const Layout& right, const Layout& addend,
         const Layout& result)
      : a(left),
        b(right),
        c(addend),
        d(result),
        transa(matmul.get<Operation>(CUBLASLT_MATMUL_DESC_TRANSA)),
        transb(matmul.get<Operation>(CUBLASLT_MATMUL_DESC_TRANSB)),
        compute(matmul.get<cublasComputeType_t>(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE)),
        scale(matmul.get<Type>(CUBLASLT_MATMUL_DESC_SCALE_TYPE)),
        pointer_mode(matmul.get<cublasLtPointerMode_t>(CUBLASLT_MATMUL_DESC_POINTER_MODE)),
        scales(matmul),
        epilogue(matmul, a.stored.type, d) {
    require_supported(matmul.get(CUBLASLT_MATMUL_DESC_TRANSC) == CUBLAS_OP_N);
    require(matmul.get(CUBLASLT_MATMUL_DESC_FILL_MODE) == CUBLAS_FILL_MODE_FULL);
    check_shapes();
    check_types();
    check_epilogue();
  }

  [[nodiscard]] Int depth() const { return a.columns(transa); }
  [[nodiscard]] bool is_fp8() const { return is_8_bit_float(a.stored.type); }

  void check_shapes() const {
    require(is_valid(transa) && is_valid(transb));
    const bool agree = a.rows(transa) == d.rows() && b.rows(transb) == depth() &&
                       b.columns(transb) == d.columns() && c.rows() == d.rows() && c.columns() == d.columns();
    if (!agree || c.is_row_major != d.is_row_major || a.count != d.count || b.count != d.count ||
        c.count != d.count)
      throw driver::Refusal(CUDA_ERROR_INVALID_VALUE,
                            "the layouts that cuBLASLt was given do not make a product.");
  }

  void check_types() const {
    const Type inputs = a.stored.type;
    const Type output = d.stored.type;
    if (is_fp8()) {
      const Type addend = c.stored.type;
      require_supported(is_8_bit_float(b.stored.type) &&
                        (inputs == CUDA_R_8F_E4M3 || b.stored.type == CUDA_R_8F_E4M3) &&
                        compute == CUBLAS_COMPUTE_32F && (is_16_bit_float(addend) || addend == CUDA_R_32F));
      const bool has_e5m2 = inputs != b.stored.type;
      require_supported(
          output == addend ||
          (is_16_bit_float(addend) && (output == CUDA_R_8F_E4M3 || (has_e5m2 && output == CUDA_R_8F_E5M2))));
      require_supported(a.option(transa) != 'N' && b.option(transb) == 'N');
    } else {
      require(c.stored.type == output && !scales.any());
      require_supported(b.stored.type == inputs &&
                        (can_multiply(inputs, output, compute) ||
                         (inputs == CUDA_R_8I && output == inputs &&
                          (compute == CUBLAS_COMPUTE_32I || compute == CUBLAS_COMPUTE_32F))));
    }
    require(scale == (output == CUDA_R_8I ? CUDA_R_32F : scale_type(compute, output)));
  }

  void check_epilogue() const {
    require_supported(!(d.is_row_major && epilogue.has_bias()));
    require_supported(!epilogue.is(CUBLASLT_EPILOGUE_BGRADA) || a.option(transa) == 'N');
    require_supported(!epilogue.is(CUBLASLT_EPILOGUE_BGRADB) || b.option(transb) != 'N');
  }

  // Whether the card has a kernel for a description that is valid.
  [[nodiscard]] bool has_algorithm() const {
    const Type output = d.stored.type;
    if (output == CUDA_R_8I &&
        (scale_type(compute, output) != CUDA_R_32I || (!epilogue.is_none() && transa == CUBLAS_OP_N)))
      return false;
    if (!epilogue.is_none() && (is_complex(output) || output == CUDA_R_32I)) return false;
    if (pointer_mode > CUBLASLT_POINTER_MODE_DEVICE) {
      require_provided(a.stored.type == CUDA_R_32F,
                       "vectors of alpha or beta");  // for which the card has none
      return false;
    }
    const auto is_whole = [](const Matrix& matrix) { return matrix.rows * size_of(matrix.type) % 16 == 0; };
    return !is_fp8() || (is_whole(a.stored) && is_whole(c.stored));
  }

  void run(Operands& operands, Number alpha, Number beta) const {
    const Type work = sum_type(compute, d.stored.type);
    const Factor left{a.stored, a.option(transa)};
    const Factor right{b.stored, b.option(transb)};
    const std::optional<View> addend = beta != 0.0 ? std::optional(operands.read(c.stored)) : std::nullopt;
    const View result = operands.write(d.stored);
    const View sums =
        result.type == work && !d.is_row_major ? result : View::zeros(work, d.rows(), d.columns());
    if (addend) sums.assign(c.is_row_major ? transformed(addend->as(work), 'T') : *addend);
    multiply(operands, compute, alpha * operands.value(scales.a) * operands.value(scales.b), left, right,
             beta * operands.value(scales.c), sums);
    epilogue.apply(operands, left, right, sums);
    if (scales.greatest.address != nullptr)
      operands.set(scales.greatest,
                   blas_real(work, "?lange", {'M', sums.rows, sums.columns, sums, sums.bytes}));
    const Number last_factor = is_8_bit_float(result.type) ? operands.value(scales.d) : 1;
    result.assign(d.is_row_major || last_factor != 1.0
                      ? transformed(sums, d.is_row_major ? 'T' : 'N', last_factor)
                      : sums);
  }

  Layout a, b, c, d;
  Operation transa, transb;
  cublasComputeType_t compute;
  Type scale;
  cublasLtPointerMode_t pointer_mode;
  Scales scales;
  Epilogue epilogue;
};

Matmul described(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul, cublasLtMatrixLayout_t a,
                 cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d) {
  settings_of(handle);
  return {{Described::Matmul, matmul},
          {"A", nullptr, a},
          {"B", nullptr, b},
          {"C", nullptr, c},
          {"D", nullptr, d}};
}

void describe_algorithm(cublasLtMatmulHeuristicResult_t& result) {
  result = {.state = CUBLAS_STATUS_SUCCESS, .wavesCount = 1};
  Descriptor::initialize(Described::Algorithm, &result.algo, sizeof result.algo);
}

}  // namespace

void cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t description, const void* alpha,
                    const void* a, cublasLtMatrixLayout_t a_layout, const void* b,
                    cublasLtMatrixLayout_t b_layout, const void* beta, const void* c,
                    cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout,
                    const cublasLtMatmulAlgo_t*, void*, size_t, cudaStream_t stream) {
  settings_of(handle);
  const Matmul matmul({Described::Matmul, description}, {"A", a, a_layout}, {"B", b, b_layout},
                      {"C", c, c_layout}, {"D", d, d_layout});
  require_supported(matmul.has_algorithm());
  matmul.epilogue.check_pointers();
  const bool is_on_device = matmul.pointer_mode == CUBLASLT_POINTER_MODE_DEVICE;
  const Scalar by = scalar_at("alpha", matmul.scale, alpha, is_on_device);
  const Scalar kept = scalar_at("beta", matmul.scale, beta, is_on_device);
  require(a != nullptr && b != nullptr && d != nullptr && (c != nullptr || kept.value == 0.0));
  if (matmul.d.rows() == 0 || matmul.d.columns() == 0) return;
  const Cost cost =
      product_cost(matmul.a.stored.type, matmul.compute, matmul.d.rows(), matmul.d.columns(), matmul.depth());
  submit(
      stream, cost,
      [=](Operands& operands) { matmul.run(operands, operands.value(by), operands.value(kept)); },
      matmul.d.count);
}

void cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul,
                                    cublasLtMatrixLayout_t a, cublasLtMatrixLayout_t b,
                                    cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                                    cublasLtMatmulPreference_t preference, int wanted,
                                    cublasLtMatmulHeuristicResult_t* results, int* found) {
  const bool has_algorithm = described(handle, matmul, a, b, c, d).has_algorithm();
  static_cast<void>(Descriptor(Described::Preference, preference));
  require(wanted > 0);
  for (auto& result : driver::elements(results, wanted)) result = {.state = CUBLAS_STATUS_NOT_INITIALIZED};
  deref(found) = has_algorithm ? 1 : 0;
  require_supported(has_algorithm);
  describe_algorithm(*results);
}

void cublasLtMatmulAlgoCheck(cublasLtHandle_t handle, cublasLtMatmulDesc_t matmul, cublasLtMatrixLayout_t a,
                             cublasLtMatrixLayout_t b, cublasLtMatrixLayout_t c, cublasLtMatrixLayout_t d,
                             const cublasLtMatmulAlgo_t* algorithm, cublasLtMatmulHeuristicResult_t* result) {
  require_supported(described(handle, matmul, a, b, c, d).has_algorithm());
  const cublasLtMatmulAlgo_t given = deref(algorithm);
  describe_algorithm(deref(result));
  result->algo = given;
}

void cublasLtMatmulAlgoGetIds(cublasLtHandle_t handle, cublasComputeType_t, Type, Type, Type, Type, Type,
                              int wanted, int* ids, int* found) {
  settings_of(handle);
  require(wanted > 0);
  deref(ids) = 0;
  deref(found) = 1;
}

void cublasLtMatmulAlgoInit(cublasLtHandle_t handle, cublasComputeType_t, Type, Type, Type, Type, Type,
                            int id, cublasLtMatmulAlgo_t* algorithm) {
  settings_of(handle);
  Descriptor::initialize(Described::Algorithm, algorithm, sizeof *algorithm).set(CUBLASLT_ALGO_CONFIG_ID, id);
}

void cublasLtMatmulAlgoConfigSetAttribute(cublasLtMatmulAlgo_t* algorithm, int attribute, const void* value,
                                          size_t size) {
  Descriptor(Described::Algorithm, algorithm).write(attribute, value, size);
}

void cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t* algorithm, int attribute, void* value,
                                          size_t size, size_t* written) {
  Descriptor(Described::Algorithm, algorithm).read(attribute, value, size, written);
}

}  // namespace heddle::api::math
