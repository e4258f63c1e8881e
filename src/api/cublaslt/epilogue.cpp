#include "api/cublaslt/epilogue.h"

#include <cmath>
#include <numbers>

#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

// An epilogue is a sum of these and of the bias, ReLU and GELU.
constexpr int kAuxiliary = CUBLASLT_EPILOGUE_RELU_AUX - CUBLASLT_EPILOGUE_RELU;
constexpr int kReluGradient = CUBLASLT_EPILOGUE_DRELU - kAuxiliary;
constexpr int kGeluGradient = CUBLASLT_EPILOGUE_DGELU - kAuxiliary;
constexpr int kBiasGradient = CUBLASLT_EPILOGUE_DRELU_BGRAD - CUBLASLT_EPILOGUE_DRELU;
constexpr int kAnyRelu = CUBLASLT_EPILOGUE_RELU | kReluGradient;

bool is_known(int kind) {
  return is_one_of<int>(kind & ~kAuxiliary & ~CUBLASLT_EPILOGUE_BIAS,
                        {CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_GELU}) ||
         is_one_of<int>(kind & ~kBiasGradient, {CUBLASLT_EPILOGUE_DRELU, CUBLASLT_EPILOGUE_DGELU}) ||
         is_one_of<int>(kind, {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_BGRADA,
                               CUBLASLT_EPILOGUE_BGRADB});
}

// cuBLASLt's GELU is the approximation by tanh.
constexpr double kCubic = 0.044715;
constexpr double kSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;

double gate(double x) { return std::tanh(kSlope * (x + kCubic * x * x * x)); }
double gelu(double x) { return x * (1 + gate(x)) / 2; }

double gelu_gradient(double x) {
  const double opening = gate(x);
  return (1 + opening + x * (1 - opening * opening) * kSlope * (1 + 3 * kCubic * x * x)) / 2;
}

void change_each(const View& matrix, const auto& change) {
  for (Int column = 0; column < matrix.columns; ++column) {
    for (Int row = 0; row < matrix.rows; ++row)
      matrix.set(row, column, change(row, column, matrix.at(row, column).real()));
  }
}

View ones(Type type, Int count) {
  const View vector = View::zeros(type, 1, count);
  vector.fill(1);
  return vector;
}

}  // namespace

Epilogue::Epilogue(const Descriptor& matmul, Type inputs, const Layout& d)
    : kind_(matmul.get<int>(CUBLASLT_MATMUL_DESC_EPILOGUE)) {
  require_supported(is_known(kind_));
  const Type output = d.stored.type;
  const Type usual = output == CUDA_R_8I                                  ? CUDA_R_32F
                     : is_8_bit_float(inputs) && !is_16_bit_float(output) ? CUDA_R_16BF
                                                                          : output;
  const auto type_at = [&](int attribute) {
    return matmul.get(attribute) < 0 ? usual : matmul.get<Type>(attribute);
  };
  const Type bias_type = type_at(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
  if (has_bias() && bias_type != usual && !(is_8_bit_float(inputs) && is_16_bit_float(bias_type)))
    refuse_argument("bias type");
  bias_ = Matrix{"bias", bias_type, matmul.get<void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER),
                 is(CUBLASLT_EPILOGUE_BGRADB) ? d.columns() : d.rows()}
              .strided(matmul.get(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE));
  if (!has(kAuxiliary)) return;

  const Int leading = matmul.get(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD);
  const Int per_element = has(kAnyRelu) ? 8 : 1;
  if (leading < d.rows() || leading % (has(kAnyRelu) ? 128 : 8) != 0)
    refuse_argument("auxiliary leading dimension");
  auxiliary_ = Matrix{"auxiliary",
                      has(kAnyRelu) ? CUDA_R_8I : type_at(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE),
                      matmul.get<void*>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER),
                      (d.rows() + per_element - 1) / per_element,
                      d.columns(),
                      leading / per_element}
                   .strided(matmul.get(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE) / per_element);
  require_provided(has(kAnyRelu) || auxiliary_.type == usual, "an auxiliary matrix of that type");
}

bool Epilogue::has_bias() const {
  return has(CUBLASLT_EPILOGUE_BIAS | kBiasGradient | CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB);
}

void Epilogue::check_pointers() const {
  if (has_bias() && bias_.address == nullptr) refuse_argument("bias pointer");
  require_supported(!has(kAuxiliary) || auxiliary_.address != nullptr);
}

void Epilogue::apply(Operands& operands, const Factor& a, const Factor& b, const View& sums) const {
  const Type type = sums.type;
  if (has(CUBLASLT_EPILOGUE_BIAS)) {
    blas(type, "?ger",
         {sums.rows, sums.columns, 1.0, operands.read(bias_).as(type).bytes, 1, ones(type, sums.columns),
          sums});
  }
  if (has(kAnyRelu)) apply_relu(operands, sums);
  if (has(CUBLASLT_EPILOGUE_GELU | kGeluGradient)) apply_gelu(operands, sums);
  if (has(kBiasGradient)) store_row_sums(operands, sums, 'N');
  if (is(CUBLASLT_EPILOGUE_BGRADA)) store_row_sums(operands, operands.read(a.matrix).as(type), a.operation);
  if (is(CUBLASLT_EPILOGUE_BGRADB))
    store_row_sums(operands, operands.read(b.matrix).as(type), b.operation == 'N' ? 'T' : 'N');
}

void Epilogue::apply_relu(Operands& operands, const View& sums) const {
  if (!has(kAuxiliary)) return change_each(sums, [](Int, Int, double x) { return std::max(x, 0.0); });
  const bool is_forward = !has(kReluGradient);
  const View mask = is_forward ? operands.write(auxiliary_) : operands.read(auxiliary_);
  if (is_forward) mask.fill(0);
  change_each(sums, [&](Int row, Int column, double x) {
    std::byte& bits = *mask.element(row / 8, column);
    const std::byte bit = std::byte{1} << (row % 8);
    if (is_forward && x >= 0) bits |= bit;
    return (bits & bit) == bit ? x : 0;
  });
}

void Epilogue::apply_gelu(Operands& operands, const View& sums) const {
  if (has(kGeluGradient)) {
    const View inputs = operands.read(auxiliary_);
    return change_each(sums, [&](Int row, Int column, double x) {
      return x * gelu_gradient(inputs.at(row, column).real());
    });
  }
  if (has(kAuxiliary)) operands.write(auxiliary_).assign(sums);
  change_each(sums, [](Int, Int, double x) { return gelu(x); });
}

void Epilogue::store_row_sums(Operands& operands, const View& matrix, char operation) const {
  const View totals = View::zeros(matrix.type, bias_.rows);
  blas(matrix.type, "?gemv",
       {operation, matrix.rows, matrix.columns, 1.0, matrix,
        ones(matrix.type, operation == 'N' ? matrix.columns : matrix.rows), 0.0, totals.bytes, 1});
  operands.write(bias_).assign(totals);
}

}  // namespace heddle::api::math
