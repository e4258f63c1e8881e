// Saturating and packed integer arithmetic (manual, section 9.7.1).
#include "jit/ops/families.h"
#include "jit/ops/lanewise.h"

namespace heddle::jit {
namespace {

using ptx::Modifier;
using ptx::Opcode;

void add_packed(const Call& call) {
  map_elements(call, [](uint64_t a, uint64_t b) { return a + b; });
}

void add_saturating(const Call& call) {
  const int64_t sign = call.instruction.opcode == Opcode::Sub ? -1 : 1;
  map_lanes(call, [=](uint64_t a, uint64_t b) { return kS32.clamp(kS32.read(a) + sign * kS32.read(b)); });
}

void mad_high_saturating(const Call& call) {
  map_lanes(call, [](uint64_t a, uint64_t b, uint64_t c) {
    return kS32.clamp((kS32.read(a) * kS32.read(b) >> 32) + kS32.read(c));
  });
}

void min_max(const Call& call) {
  const Integer type = integer_of(call.instruction.type());
  const bool is_min = call.instruction.opcode == Opcode::Min;
  const bool relu = call.instruction.has(Modifier::Relu);
  map_elements(call, [=](uint64_t a, uint64_t b) {
    const uint64_t chosen = type.less(a, b) == is_min ? a : b;
    return relu && type.read(chosen) < 0 ? 0 : chosen;
  });
}

void mad_24_saturating(const Call& call) {
  const Integer factor{24, true};
  map_lanes(call, [=](uint64_t a, uint64_t b, uint64_t c) {
    return kS32.clamp((factor.read(a) * factor.read(b) >> 16) + kS32.read(c));
  });
}

void sad(const Call& call) {
  const Integer type = integer_of(call.instruction.type());
  map_elements(call,
               [=](uint64_t a, uint64_t b, uint64_t c) { return c + (type.less(a, b) ? b - a : a - b); });
}

}  // namespace

std::optional<Operation> find_integer_operation(const ptx::Instruction& instruction) {
  if (!ptx::is_integer(instruction.type())) return std::nullopt;
  const bool packed = ptx::is_packed(instruction.type());
  const bool saturates = instruction.has(Modifier::Sat);
  switch (instruction.opcode) {
    case Opcode::Add:
    case Opcode::Sub:
      if (packed) return Operation{add_packed};
      if (saturates) return Operation{add_saturating};
      break;
    case Opcode::Mad:
      if (saturates) return Operation{mad_high_saturating};
      break;
    case Opcode::Min:
    case Opcode::Max:
      if (packed || instruction.has(Modifier::Relu)) return Operation{min_max};
      break;
    case Opcode::Mad24:
      if (saturates) return Operation{mad_24_saturating};
      break;
    case Opcode::Sad: return Operation{sad};
    default: break;
  }
  return std::nullopt;
}

}  // namespace heddle::jit
