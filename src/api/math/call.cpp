#include "api/math/call.h"

#include <fmt/core.h>

#include <sstream>

#include "api/call.h"
#include "api/math/entry.h"

namespace heddle::api::math {
namespace {

Cost::Precision precision_of(Type type) {
  using enum Cost::Precision;
  if (is_16_bit_float(type)) return Half;
  if (is_8_bit_float(type)) return Fp8;
  if (type == CUDA_R_8I) return Int8;
  return real_type(type) == CUDA_R_64F ? Double : Single;
}

bool is_classic(std::string_view parameter) {
  return parameter.find("type") == std::string_view::npos
             ? parameter != "params" && !parameter.starts_with("stride")
             : parameter == "itype";
}

}  // namespace

void require_provided(bool condition, std::string_view what) {
  if (condition) return;
  throw Unsupported(
      fmt::format("{} returns \"not supported\", since Heddle does not provide {}.", function_name(), what));
}

Cost cost_of(Type type, double multiply_adds, double elements_moved, double steps) {
  return {precision_of(type), multiply_adds * (is_complex(type) ? 8 : 2),
          elements_moved * static_cast<double>(size_of(type)), steps};
}

void submit(cudaStream_t handle, Cost cost, Arithmetic arithmetic, Int batch) {
  if (batch <= 0) return;
  const auto queue = stream(handle);
  driver::Context& context = queue->context();
  cost.operations *= static_cast<double>(batch);
  cost.bytes *= static_cast<double>(batch);
  auto compute = [each = std::move(arithmetic), batch, &context](driver::LibraryMemory& memory) {
    for (Int member = 0; member < batch && !context.has_failed(); ++member) {
      Operands operands(memory, member);
      each(operands);
    }
  };
  queue->submit(driver::LibraryCall{function_name(), cost, std::move(compute), &context});
}

void wait_for(cudaStream_t handle) { stream(handle)->synchronize(); }

void start_device() { context(); }

std::string_view function_name() { return current_call().name; }

int position_of(std::string_view parameter, Numbering numbering) {
  std::istringstream parameters{std::string(current_library_call().parameters)};
  int position = 0;
  for (std::string name; parameters >> name;) {
    if (name != "handle" && (numbering == Numbering::Declared || is_classic(name))) ++position;
    if (name == parameter) return position;
  }
  return 0;
}

void refuse_argument(std::string_view parameter) {
  throw driver::Refusal(CUDA_ERROR_INVALID_VALUE,
                        fmt::format("{} was given an invalid `{}`.", function_name(), parameter));
}

int worker_count() { return static_cast<int>(driver::platform().machine.workers); }

int sm_count() { return static_cast<int>(context().gpu().spec().sm_count); }

}  // namespace heddle::api::math
