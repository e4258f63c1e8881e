// The instructions that the card's special function unit approximates, in half precision. These
// results are nearer to the truth than the card's, and so within the manual's bounds.
#include <cmath>

#include "device/numeric/convert.h"
#include "jit/ops/families.h"
#include "jit/ops/lanewise.h"

namespace heddle::jit {
namespace {

using ptx::Opcode;

float tangent(float x) { return std::tanh(x); }
float power_of_two(float x) { return std::exp2(x); }

template <float (*kFunction)(float)>
void through_single(const Call& call) {
  using numeric::kF32;
  const numeric::Format format = format_of(call.instruction.type());
  const Flush flush(call.instruction, format);
  map_elements(call, [=](uint64_t a) {
    const auto single = static_cast<uint32_t>(convert(kF32, format, flush(a)));
    const auto result = std::bit_cast<uint32_t>(kFunction(std::bit_cast<float>(single)));
    return flush(convert(format, kF32, result));
  });
}

}  // namespace

std::optional<Operation> find_approximate_operation(const ptx::Instruction& instruction) {
  if (instruction.opcode == Opcode::Tanh && is_half(instruction.type()))
    return Operation{through_single<tangent>};
  if (instruction.opcode == Opcode::Ex2 && is_half(instruction.type()))
    return Operation{through_single<power_of_two>};
  return std::nullopt;
}

}  // namespace heddle::jit
