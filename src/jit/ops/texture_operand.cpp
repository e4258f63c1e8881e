#include "jit/ops/texture_operand.h"

#include <fmt/core.h>

#include "device/block.h"

namespace heddle::jit {
namespace {

using device::texture::Geometry;
using device::texture::Texture;

Geometry geometry_of(const ptx::Instruction& instruction) {
  using enum ptx::Modifier;
  if (instruction.has(Dim3)) return {3};
  return {instruction.has_any({Dim1, Layered1}) ? 1U : 2U,
          instruction.has_any({Layered1, Layered2, LayeredCube}), instruction.has_any({Cube, LayeredCube})};
}

device::Lanes element_or_zero(const Call& call, size_t which, size_t element, size_t end) {
  static std::array<std::byte, sizeof(uint32_t)> zero{};
  return element < std::min<size_t>(end, call.instruction.operands[which].count)
             ? call.operand(which, element)
             : device::Lanes(zero.data(), {.stride = 0});
}

}  // namespace

AxisValues::AxisValues(const Call& call, size_t which, size_t first, size_t count)
    : axes_{element_or_zero(call, which, first, first + count),
            element_or_zero(call, which, first + 1, first + count),
            element_or_zero(call, which, first + 2, first + count)} {}

TextureOperand::TextureOperand(const Call& call, size_t which)
    : call_(call),
      which_(which),
      geometry_(geometry_of(call.instruction)),
      coordinates_(call, which, geometry_.layered ? 2 : 1, geometry_.cube ? 3 : geometry_.dimensions),
      memory_(call.warp.block().environment().memory) {}

const Texture& TextureOperand::bind(uint64_t handle) const {
  using enum ptx::Opcode;
  const ptx::Opcode opcode = call_.instruction.opcode;
  const bool wants_surface = opcode != Tex && opcode != Tld4 && opcode != Txq;
  // The null texture reads as zero, as an empty buffer does.
  static const auto& null = *new Texture{.image = {.levels = {{.size = {}}}, .is_buffer = true}};
  const Texture* texture = handle == 0 ? &null : call_.warp.block().environment().textures.bind(handle);
  if (texture != nullptr && texture->is_surface == wants_surface) return *texture;
  throw device::Fault(
      device::FaultKind::IllegalAddress, 0,
      fmt::format("{:#x} is not a {} object of this context; is it uninitialised, or another device's?",
                  handle, wants_surface ? "surface" : "texture"));
}

}  // namespace heddle::jit
