// cuBLAS's copies of vectors and matrices, which are the runtime's in two dimensions.
#include <optional>

#include "api/functions.h"
#include "api/math/call.h"

namespace heddle::api::math {
namespace {

constexpr auto kSet = cudaMemcpyHostToDevice;
constexpr auto kGet = cudaMemcpyDeviceToHost;

// The call is asynchronous if it has a stream.
void copy_matrix(cudaMemcpyKind kind, Int rows, Int columns, Int size, const void* from, Int from_leading,
                 void* to, Int to_leading, std::optional<cudaStream_t> stream = {}) {
  require(rows >= 0 && columns >= 0 && size > 0 && from_leading > 0 && to_leading > 0);
  if (rows == 0 || columns == 0) return;
  try {
    size_t width = driver::checked_size(rows, size);
    size_t from_pitch = driver::checked_size(from_leading, size);
    size_t to_pitch = driver::checked_size(to_leading, size);
    if (from_pitch == width && to_pitch == width)
      width = from_pitch = to_pitch = driver::checked_size(width, std::exchange(columns, 1));
    if (stream) return api::cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, columns, kind, *stream);
    api::cudaMemcpy2D(to, to_pitch, from, from_pitch, width, columns, kind);
  } catch (const driver::Refusal& refusal) {
    throw driver::Refusal(CUDA_ERROR_MAP_FAILED, refusal.what());
  }
}

void copy_vector(cudaMemcpyKind kind, Int n, Int size, const void* x, Int incx, void* y, Int incy,
                 std::optional<cudaStream_t> stream = {}) {
  require(n >= 0, CUDA_ERROR_MAP_FAILED);
  copy_matrix(kind, 1, n, size, x, incx, y, incy, stream);
}

}  // namespace

void cublasSetVector(Int n, Int size, const void* x, Int incx, void* y, Int incy) {
  copy_vector(kSet, n, size, x, incx, y, incy);
}

void cublasGetVector(Int n, Int size, const void* x, Int incx, void* y, Int incy) {
  copy_vector(kGet, n, size, x, incx, y, incy);
}

void cublasSetVectorAsync(Int n, Int size, const void* x, Int incx, void* y, Int incy, cudaStream_t stream) {
  copy_vector(kSet, n, size, x, incx, y, incy, stream);
}

void cublasGetVectorAsync(Int n, Int size, const void* x, Int incx, void* y, Int incy, cudaStream_t stream) {
  copy_vector(kGet, n, size, x, incx, y, incy, stream);
}

void cublasSetMatrix(Int rows, Int columns, Int size, const void* a, Int lda, void* b, Int ldb) {
  copy_matrix(kSet, rows, columns, size, a, lda, b, ldb);
}

void cublasGetMatrix(Int rows, Int columns, Int size, const void* a, Int lda, void* b, Int ldb) {
  copy_matrix(kGet, rows, columns, size, a, lda, b, ldb);
}

void cublasSetMatrixAsync(Int rows, Int columns, Int size, const void* a, Int lda, void* b, Int ldb,
                          cudaStream_t stream) {
  copy_matrix(kSet, rows, columns, size, a, lda, b, ldb, stream);
}

void cublasGetMatrixAsync(Int rows, Int columns, Int size, const void* a, Int lda, void* b, Int ldb,
                          cudaStream_t stream) {
  copy_matrix(kGet, rows, columns, size, a, lda, b, ldb, stream);
}

}  // namespace heddle::api::math
