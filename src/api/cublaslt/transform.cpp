// cuBLASLt's sum of two matrices, which may change their type and their order in memory.
#include "api/cublas/handle.h"
#include "api/cublas/sum.h"
#include "api/cublaslt/descriptors.h"

namespace heddle::api::math {
namespace {

bool is_integer(Type type) { return type == CUDA_R_8I || type == CUDA_R_32I; }

bool can_convert(Type from, Type to) {
  return size_of(from) != 0 && size_of(to) != 0 && is_complex(from) == is_complex(to) &&
         (from == to || (!is_integer(from) && !is_integer(to)));
}

}  // namespace

void cublasLtMatrixTransform(cublasLtHandle_t handle, cublasLtMatrixTransformDesc_t description,
                             const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                             const void* beta, const void* b, cublasLtMatrixLayout_t b_layout, void* c,
                             cublasLtMatrixLayout_t c_layout, cudaStream_t stream) {
  settings_of(handle);
  const Descriptor transform(Described::Transform, description);
  const Layout result("C", c, c_layout);
  const auto scale = transform.get<Type>(CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE);
  require_supported(size_of(scale) != 0 && is_complex(scale) == is_complex(result.stored.type));
  const bool is_on_device =
      transform.get(CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE) == CUBLASLT_POINTER_MODE_DEVICE;
  const auto term = [&](std::string_view name, const void* factor, const void* matrix,
                        cublasLtMatrixLayout_t described, int attribute) {
    if (factor == nullptr || matrix == nullptr) return Term();
    Layout layout(name, matrix, described);
    const auto operation = transform.get<Operation>(attribute);
    require(is_valid(operation) && layout.rows(operation) == result.rows() &&
            layout.columns(operation) == result.columns());
    require_supported(can_convert(layout.stored.type, result.stored.type));
    layout.is_row_major ^= result.is_row_major;  // the sum is made as it is stored
    return Term{scalar_at(name, scale, factor, is_on_device), layout.stored, layout.option(operation)};
  };
  submit_sum(stream, working_type(is_integer(result.stored.type) ? result.stored.type : scale),
             term("A", alpha, a, a_layout, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA),
             term("B", beta, b, b_layout, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB), result.stored,
             result.count);
}

}  // namespace heddle::api::math
