#include "profile/model/trace/texels.h"

#include <algorithm>
#include <cmath>

#include "jit/ops/texture_operand.h"

namespace heddle::profile::model {
namespace {

using device::texture::Texture;
using ptx::Opcode;
using Place = std::array<int64_t, 3>;

constexpr uint64_t kTileBytes = 64;
constexpr uint64_t kTileRows = kLineBytes / kTileBytes;

// The first of the texels that a sample blends.
Place first_texel(std::array<float, 3> at, const Texture& texture, bool blends) {
  Place place{};
  for (size_t axis = 0; axis < place.size(); ++axis) {
    const auto size = static_cast<float>(texture.image.levels[0].size[axis]);
    float scaled = std::isfinite(at[axis]) ? at[axis] : 0;
    if (texture.sampler.normalized) scaled = (scaled - std::floor(scaled)) * size;
    place[axis] = static_cast<int64_t>(std::clamp(scaled - (blends ? 0.5F : 0), 0.0F, size));
  }
  return place;
}

device::Address address_of(Place place, uint32_t layer, const device::texture::Image& image) {
  const device::texture::Level& level = image.levels[0];
  for (size_t axis = 0; axis < place.size(); ++axis)
    place[axis] = std::clamp<int64_t>(place[axis], 0, std::max(level.size[axis], 1U) - 1);
  const uint64_t x = place[0] * image.format.bytes();
  const uint64_t y = place[1];
  const device::Address slice =
      level.address + (place[2] + std::min(layer, image.layers - 1)) * level.slice_pitch;
  if (level.size[1] <= 1) return slice + x;
  return slice + (y - y % kTileRows) * level.pitch + x / kTileBytes * kLineBytes +
         y % kTileRows * kTileBytes + x % kTileBytes;
}

}  // namespace

void add_texels(const jit::Call& call, size_t operand, Coalescer& coalescer) {
  const ptx::Instruction& instruction = call.instruction;
  const jit::TextureOperand place(call, operand);
  const bool samples = (instruction.opcode == Opcode::Tex || instruction.opcode == Opcode::Tld4) &&
                       instruction.type(1) != ptx::Type::S32;
  place.for_each_lane([&](unsigned lane, const Texture& texture) {
    const bool blends = samples && (texture.sampler.linear || instruction.opcode == Opcode::Tld4);
    const unsigned bytes = texture.image.format.bytes();
    const auto [x, y, z] = place.coordinates<int32_t>(lane);
    const Place first = samples ? first_texel(place.coordinates<float>(lane), texture, blends)
                                : Place{texture.is_surface ? x / int64_t{bytes} : x, y, z};
    for (int corner = 0; corner < (blends ? 4 : 1); ++corner) {
      const Place texel{first[0] + corner % 2, first[1] + corner / 2, first[2]};
      coalescer.add(address_of(texel, place.layer(lane), texture.image), bytes);
    }
  });
}

}  // namespace heddle::profile::model
