// The functions of level 1 that make one number of vectors.
#include "api/cublas/handle.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

bool is_float(Type type) { return is_working_type(type) || is_16_bit_float(type); }

// The call waits for a result in the host's memory.
void reduce(const BlasCall& call, const Cost& cost, const Matrix& result,
            std::function<Number(Operands&)> compute) {
  if (result.address == nullptr) refuse_argument("result");
  if (call.has_device_scalars())
    return call.submit(cost, [=](Operands& operands) { operands.set(result, compute(operands)); });
  const auto value = std::make_shared<Number>();
  call.submit(cost, [=](Operands& operands) { *value = compute(operands); });
  wait_for(call.settings.stream);
  store(result.type, const_cast<void*>(result.address), *value);
}

// These give zero for an increment that is not positive.
void measure(const BlasCall& call, std::string_view routine, Int n, const void* x, Type type, Int incx,
             const Matrix& result) {
  const Matrix input = vector("x", type, x, incx > 0 ? std::max<Int>(n, 0) : 0, incx);
  reduce(
      call, cost_of(type, times(input.columns, 1), times(input.columns, 1)), result, [=](Operands& operands) {
        if (input.columns == 0) return 0.0;
        const View values = operands.read(input).as(working_type(type));
        return routine.starts_with('i') ? static_cast<double>(blas_index(values.type, routine, {n, values}))
                                        : blas_real(values.type, routine, {n, values});
      });
}

void find_extreme(cublasHandle_t handle, std::string_view routine, Int n, const void* x, Type type, Int incx,
                  Integers result) {
  const BlasCall call(handle);
  require_supported(is_float(type));
  measure(call, routine, n, x, type, incx, {"result", result.type, result.address});
}

void dot(cublasHandle_t handle, std::string_view routine, Int n, const void* x, Type type, Int incx,
         const void* y, Int incy, void* result) {
  const Int length = std::max<Int>(n, 0);
  reduce(BlasCall(handle), cost_of(type, times(length, 1), times(length, 2)), {"result", type, result},
         [=](Operands& operands) {
           const Type work = working_type(type);
           // Going backwards, OpenBLAS's complex kernel loads an element before the first.
           const auto input = [&](const Matrix& given) {
             return given.is_reversed ? operands.read(given).copy(work) : operands.read(given).as(work);
           };
           const View left = input(vector("x", type, x, length, incx));
           const View right = input(vector("y", type, y, length, incy));
           return length == 0 ? 0 : blas_number(work, routine, {n, left, right});
         });
}

constexpr std::string_view kPlainDot = "?dot|?dotu";
constexpr std::string_view kConjugateDot = "?dot|?dotc";

void check_dot(Type x, Type y, Type result, Type execution) {
  require_supported(is_float(x) && y == x && result == x && execution == working_type(x));
}

}  // namespace

void cublasNrm2Ex(cublasHandle_t handle, Int n, const void* x, Type type, Int incx, void* result,
                  Type result_type, Type execution) {
  const BlasCall call(handle);
  require_supported(is_float(type) && result_type == real_type(type) &&
                    execution == working_type(result_type));
  measure(call, "?nrm2|#?nrm2", n, x, type, incx, {"result", result_type, result});
}

void cublas_nrm2(Type type, cublasHandle_t handle, Int n, const void* x, Int incx, void* result) {
  math::cublasNrm2Ex(handle, n, x, type, incx, result, real_type(type), real_type(type));
}

void cublasAsumEx(cublasHandle_t handle, Int n, const void* x, Type type, Int incx, void* result,
                  Type result_type, Type execution) {
  const BlasCall call(handle);
  require_supported(is_float(type) && execution == working_type(type) && result_type == real_type(execution));
  measure(call, "?asum|#?asum", n, x, type, incx, {"result", result_type, result});
}

void cublas_asum(Type type, cublasHandle_t handle, Int n, const void* x, Int incx, void* result) {
  math::cublasAsumEx(handle, n, x, type, incx, result, real_type(type), type);
}

void cublasIamaxEx(cublasHandle_t handle, Int n, const void* x, Type type, Int incx, Integers result) {
  find_extreme(handle, "i?amax", n, x, type, incx, result);
}

void cublasIaminEx(cublasHandle_t handle, Int n, const void* x, Type type, Int incx, Integers result) {
  find_extreme(handle, "i?amin", n, x, type, incx, result);
}

void cublas_amax(Type type, cublasHandle_t handle, Int n, const void* x, Int incx, Integers result) {
  math::cublasIamaxEx(handle, n, x, type, incx, result);
}

void cublas_amin(Type type, cublasHandle_t handle, Int n, const void* x, Int incx, Integers result) {
  math::cublasIaminEx(handle, n, x, type, incx, result);
}

void cublasDotEx(cublasHandle_t handle, Int n, const void* x, Type x_type, Int incx, const void* y,
                 Type y_type, Int incy, void* result, Type result_type, Type execution) {
  check_dot(x_type, y_type, result_type, execution);
  dot(handle, kPlainDot, n, x, x_type, incx, y, incy, result);
}

void cublasDotcEx(cublasHandle_t handle, Int n, const void* x, Type x_type, Int incx, const void* y,
                  Type y_type, Int incy, void* result, Type result_type, Type execution) {
  check_dot(x_type, y_type, result_type, execution);
  dot(handle, kConjugateDot, n, x, x_type, incx, y, incy, result);
}

void cublas_dot(Type type, cublasHandle_t handle, Int n, const void* x, Int incx, const void* y, Int incy,
                void* result) {
  dot(handle, kPlainDot, n, x, type, incx, y, incy, result);
}

void cublas_dotc(Type type, cublasHandle_t handle, Int n, const void* x, Int incx, const void* y, Int incy,
                 void* result) {
  dot(handle, kConjugateDot, n, x, type, incx, y, incy, result);
}

}  // namespace heddle::api::math
