// The instructions that the card's special function unit approximates, in formats other than f32. These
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

// rcp.approx.ftz.f64 and rsqrt.approx.ftz.f64 see and make only the upper word.
void upper_word(const Call& call) {
  using numeric::kF64;
  constexpr uint64_t kUpper = 0xffffffff00000000;
  const bool takes_root = call.instruction.opcode == Opcode::Rsqrt;
  map_lanes(call, [=](uint64_t a) {
    const auto x = std::bit_cast<double>(flush(kF64, a & kUpper));
    const auto result = std::bit_cast<uint64_t>(1 / (takes_root ? std::sqrt(x) : x));
    return (kF64.is_nan(result) ? ~kF64.sign() : flush(kF64, result)) & kUpper;
  });
}

}  // namespace

std::optional<Operation> find_approximate_operation(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Tanh:
      if (is_half(instruction.type())) return Operation{through_single<tangent>};
      break;
    case Opcode::Ex2:
      if (is_half(instruction.type())) return Operation{through_single<power_of_two>};
      break;
    case Opcode::Rcp:
    case Opcode::Rsqrt:
      if (instruction.type() == ptx::Type::F64 && instruction.has(ptx::Modifier::Approx) &&
          instruction.has(ptx::Modifier::Ftz)) {
        return Operation{upper_word};
      }
      break;
    default: break;
  }
  return std::nullopt;
}

}  // namespace heddle::jit
