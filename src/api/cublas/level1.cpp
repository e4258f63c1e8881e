// The functions of level 1 that change vectors, and those that make rotations.
#include <array>
#include <cstring>

#include "api/cublas/handle.h"
#include "api/math/openblas.h"

namespace heddle::api::math {
namespace {

struct Pair {
  Pair(Int n, const void* x_first, Type x_type, Int incx, const void* y_first, Type y_type, Int incy)
      : x(vector("x", x_type, x_first, n, incx)), y(vector("y", y_type, y_first, n, incy)) {
    require_supported(x_type == y_type && (is_working_type(x_type) || is_16_bit_float(x_type)));
  }

  Matrix x;
  Matrix y;
};

void submit(const BlasCall& call, const Matrix& vector, Int passes, Arithmetic arithmetic) {
  const Int n = vector.columns;
  if (n > 0) call.submit(cost_of(vector.type, times(n, 1), times(n, passes)), std::move(arithmetic));
}

// For a routine whose arguments are a length, two vectors that it changes, and up to two more.
void mix(Operands& operands, std::string_view routine, const Pair& pair, const Argument& fourth = {},
         const Argument& fifth = {}) {
  const Type work = working_type(pair.x.type);
  const View x = operands.update(pair.x);
  const View y = operands.update(pair.y);
  const View new_x = x.as(work);
  const View new_y = y.as(work);
  blas(work, routine, {x.columns, new_x, new_y, fourth, fifth});
  x.assign(new_x);
  y.assign(new_y);
}

void scale(cublasHandle_t handle, Int n, const void* alpha, Type alpha_type, void* x, Type type, Int incx) {
  const BlasCall call(handle);
  const Matrix place = vector("x", type, x, incx > 0 ? n : 0, incx);
  if (place.columns <= 0) return;
  submit(call, place, 2, [=, factor = call.scalar("alpha", alpha_type, alpha)](Operands& operands) {
    const Number by = operands.value(factor);
    const View values = operands.accumulate(place, by);
    if (by == 0.0) return values.fill(0);
    const View scaled = values.as(working_type(type));
    blas(scaled.type, is_complex(alpha_type) ? "?scal" : "?scal|?#scal", {n, by, scaled});
    values.assign(scaled);
  });
}

void rotate(cublasHandle_t handle, const Pair& pair, const void* c, const void* s, Type sine_type) {
  const BlasCall call(handle);
  if (pair.x.columns <= 0) return;
  const Scalar cosine = call.scalar("c", real_type(sine_type), c);
  const Scalar sine = call.scalar("s", sine_type, s);
  submit(call, pair.x, 4, [=](Operands& operands) {
    mix(operands, is_complex(sine_type) ? "?rot" : "?rot|?#rot", pair, operands.value(cosine),
        operands.value(sine));
  });
}

// The flag of a modified rotation, and the elements of its matrix.
constexpr Int kParameters = 5;

// Which elements the flag leaves to be stored.
bool is_stored(double flag, Int parameter) {
  const bool is_on_diagonal = parameter == 1 || parameter == 4;
  return parameter == 0 || flag == -1 || (flag != -2 && is_on_diagonal == (flag > 0));
}

Matrix parameter_at(Type type, const void* first, Int index) {
  return {"param", type, static_cast<const std::byte*>(first) + index * size_of(type)};
}

class HostMemory final : public driver::LibraryMemory {
  std::byte* reach(const driver::Operand& operand, driver::Operand::Use) override {
    if (operand.address == 0) refuse_argument(operand.name);
    return reinterpret_cast<std::byte*>(operand.address);
  }
};

// For arithmetic on scalars alone, which is done at once if they are the host's.
void compute_scalars(cublasHandle_t handle, Type type, Arithmetic arithmetic) {
  const BlasCall call(handle);
  if (call.has_device_scalars()) return call.submit(cost_of(type, 1, 1), std::move(arithmetic));
  HostMemory memory;
  Operands operands(memory, 0);
  arithmetic(operands);
}

}  // namespace

void cublasScalEx(cublasHandle_t handle, Int n, const void* alpha, Type alpha_type, void* x, Type type,
                  Int incx, Type execution) {
  require_supported((is_working_type(type) || is_16_bit_float(type)) && execution == working_type(type) &&
                    alpha_type == execution);
  scale(handle, n, alpha, alpha_type, x, type, incx);
}

void cublas_scal(Type type, cublasHandle_t handle, Int n, const void* alpha, void* x, Int incx) {
  scale(handle, n, alpha, type, x, type, incx);
}

void cublas_real_scal(Type type, cublasHandle_t handle, Int n, const void* alpha, void* x, Int incx) {
  scale(handle, n, alpha, real_type(type), x, type, incx);
}

void cublasAxpyEx(cublasHandle_t handle, Int n, const void* alpha, Type alpha_type, const void* x,
                  Type x_type, Int incx, void* y, Type y_type, Int incy, Type execution) {
  const BlasCall call(handle);
  const Pair pair(n, x, x_type, incx, y, y_type, incy);
  require_supported(execution == working_type(x_type) && alpha_type == execution);
  if (n <= 0) return;
  submit(call, pair.x, 3, [=, factor = call.scalar("alpha", alpha_type, alpha)](Operands& operands) {
    const Number by = operands.value(factor);
    if (by == 0.0) return;
    const View addend = operands.read(pair.x).as(execution);
    const View values = operands.update(pair.y);
    const View sums = values.as(execution);
    blas(execution, "?axpy", {n, by, addend, sums});
    values.assign(sums);
  });
}

void cublas_axpy(Type type, cublasHandle_t handle, Int n, const void* alpha, const void* x, Int incx, void* y,
                 Int incy) {
  math::cublasAxpyEx(handle, n, alpha, type, x, type, incx, y, type, incy, type);
}

void cublasCopyEx(cublasHandle_t handle, Int n, const void* x, Type x_type, Int incx, void* y, Type y_type,
                  Int incy) {
  const BlasCall call(handle);
  const Pair pair(n, x, x_type, incx, y, y_type, incy);
  submit(call, pair.x, 2, [=](Operands& operands) {
    const View source = operands.carry(pair.x).as(working_type(x_type));
    const View destination = operands.write(pair.y);
    const View copied = destination.as(source.type);
    blas(source.type, "?copy", {n, source, copied});
    destination.assign(copied);
  });
}

void cublas_copy(Type type, cublasHandle_t handle, Int n, const void* x, Int incx, void* y, Int incy) {
  math::cublasCopyEx(handle, n, x, type, incx, y, type, incy);
}

void cublasSwapEx(cublasHandle_t handle, Int n, void* x, Type x_type, Int incx, void* y, Type y_type,
                  Int incy) {
  const BlasCall call(handle);
  const Pair pair(n, x, x_type, incx, y, y_type, incy);
  submit(call, pair.x, 4, [=](Operands& operands) { mix(operands, "?swap", pair); });
}

void cublas_swap(Type type, cublasHandle_t handle, Int n, void* x, Int incx, void* y, Int incy) {
  math::cublasSwapEx(handle, n, x, type, incx, y, type, incy);
}

void cublasRotEx(cublasHandle_t handle, Int n, void* x, Type x_type, Int incx, void* y, Type y_type, Int incy,
                 const void* c, const void* s, Type sine_type, Type execution) {
  require_supported(execution == working_type(x_type) &&
                    (sine_type == x_type || sine_type == real_type(x_type)));
  rotate(handle, {n, x, x_type, incx, y, y_type, incy}, c, s, sine_type);
}

void cublas_rot(Type type, cublasHandle_t handle, Int n, void* x, Int incx, void* y, Int incy, const void* c,
                const void* s) {
  rotate(handle, {n, x, type, incx, y, type, incy}, c, s, type);
}

void cublas_real_rot(Type type, cublasHandle_t handle, Int n, void* x, Int incx, void* y, Int incy,
                     const void* c, const void* s) {
  rotate(handle, {n, x, type, incx, y, type, incy}, c, s, real_type(type));
}

void cublasRotmEx(cublasHandle_t handle, Int n, void* x, Type type, Int incx, void* y, Type y_type, Int incy,
                  const void* param, Type param_type, Type execution) {
  const BlasCall call(handle);
  const Pair pair(n, x, type, incx, y, y_type, incy);
  require_supported(!is_complex(type) && param_type == type && execution == working_type(type));
  if (n <= 0) return;
  std::array<Scalar, kParameters> parameters{call.scalar("param", type, param)};
  for (Int i = 1; i < kParameters; ++i)
    parameters[i] = call.scalar("param", type, parameter_at(type, param, i).address);
  submit(call, pair.x, 4, [=](Operands& operands) {
    const View rotation = View::zeros(execution, kParameters);
    for (Int i = 0; i < kParameters; ++i) {
      if (is_stored(rotation.at(0).real(), i)) rotation.set(i, 0, operands.value(parameters[i]));
    }
    mix(operands, "?rotm", pair, rotation.bytes);
  });
}

void cublas_rotm(Type type, cublasHandle_t handle, Int n, void* x, Int incx, void* y, Int incy,
                 const void* param) {
  math::cublasRotmEx(handle, n, x, type, incx, y, type, incy, param, type, type);
}

void cublas_rotg(Type type, cublasHandle_t handle, void* a, void* b, void* c, void* s) {
  compute_scalars(handle, type, [=](Operands& operands) {
    blas(type, "?rotg",
         {operands.update({"a", type, a}).bytes, operands.update({"b", type, b}).bytes,
          operands.write({"c", real_type(type), c}).bytes, operands.write({"s", type, s}).bytes});
  });
}

void cublas_rotmg(Type type, cublasHandle_t handle, void* d1, void* d2, void* x1, const void* y1,
                  void* param) {
  compute_scalars(handle, type, [=](Operands& operands) {
    const View rotation = View::zeros(type, kParameters);
    blas(type, "?rotmg",
         {operands.update({"d1", type, d1}).bytes, operands.update({"d2", type, d2}).bytes,
          operands.update({"x1", type, x1}).bytes, operands.read({"y1", type, y1}).bytes, rotation.bytes});
    for (Int i = 0; i < kParameters; ++i) {
      if (is_stored(rotation.at(0).real(), i))
        operands.write(parameter_at(type, param, i)).set(0, 0, rotation.at(i));
    }
  });
}

}  // namespace heddle::api::math
