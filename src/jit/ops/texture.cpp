// tex, tld4, txq, suq and istypep (manual, sections 9.7.10 and 9.7.11.4).
#include <algorithm>

#include "device/numeric/convert.h"
#include "device/texture/detail.h"
#include "device/texture/sample.h"
#include "jit/ops/families.h"
#include "jit/ops/texture_operand.h"

namespace heddle::jit {
namespace {

namespace texture = device::texture;
using ptx::Modifier;
using ptx::Opcode;
using ptx::Type;
using texture::Colour;
using texture::Texture;

// The operands of tex and tld4. The offsets are the last but one.
constexpr size_t kResult = 0;
constexpr size_t kResident = 1;
constexpr size_t kPlace = 2;
constexpr size_t kDetail = 3;

// The depth comparison has no effect, as CUDA arrays that hold no depth ignore it on the card. It takes
// the place of the offsets when it comes alone.
AxisValues offsets_of(const Call& call, const texture::Geometry& geometry) {
  const size_t which = call.instruction.operands.size() - 2;
  const auto written = call.instruction.operand(which);
  const bool has_none =
      geometry.cube || written.size() < geometry.dimensions || ptx::is_float(written[0].type);
  return {call, which, 0, has_none ? 0 : geometry.dimensions};
}

// The sources of one tex or tld4, and the three ways in which a lane may read with them.
class Reader {
 public:
  explicit Reader(const Call& call)
      : place(call, kPlace), call_(call), offsets_(offsets_of(call, place.geometry())) {}

  [[nodiscard]] Colour sample(const Texture& texture, unsigned lane) const {
    const texture::Lookup lookup = lookup_of(lane);
    int detail = 0;
    if (call_.instruction.has(Modifier::Level)) {
      detail = explicit_detail(texture, call_.operand(kDetail).get<float>(lane));
    } else if (call_.instruction.has(Modifier::Gradient)) {
      detail = gradient_detail(texture, lookup.at, gradient(kDetail, lane), gradient(kDetail + 1, lane));
    } else if (texture.image.levels.size() > 1) {
      detail = base_detail(texture);
    }
    return texture::sample(place.memory(), texture, lookup, detail);
  }

  [[nodiscard]] Colour fetch(const Texture& texture, unsigned lane) const {
    const auto at = place.coordinates<int32_t>(lane);
    const auto by = offsets(lane);
    std::optional<uint32_t> level;
    if (call_.instruction.has(Modifier::Level)) level = call_.operand(kDetail).get<uint32_t>(lane);
    return texture::fetch(place.memory(), texture.image,
                          {int64_t{at[0]} + by[0], int64_t{at[1]} + by[1], int64_t{at[2]} + by[2]},
                          place.layer(lane), level);
  }

  [[nodiscard]] Colour gather(const Texture& texture, unsigned lane) const {
    // Three of .r, .g, .b and .a are named for their uses in other instructions.
    constexpr std::array kChannels{Modifier::Right, Modifier::Green, Modifier::MatrixB, Modifier::MatrixA};
    const auto* const named =
        std::ranges::find_if(kChannels, [&](Modifier each) { return call_.instruction.has(each); });
    return texture::gather(place.memory(), texture, lookup_of(lane), named - kChannels.begin());
  }

  const TextureOperand place;

 private:
  [[nodiscard]] std::array<int32_t, 3> offsets(unsigned lane) const {
    const int spare = 32 - (call_.instruction.opcode == Opcode::Tld4 ? 6 : 4);
    auto values = offsets_.get<int32_t>(lane);
    for (int32_t& value : values) value = value << spare >> spare;
    return values;
  }

  [[nodiscard]] texture::Lookup lookup_of(unsigned lane) const {
    return {place.coordinates<float>(lane), place.layer(lane), offsets(lane), place.geometry().cube};
  }

  [[nodiscard]] texture::Vector gradient(size_t which, unsigned lane) const {
    return AxisValues(call_, which, 0, 3).get<float>(lane);
  }

  const Call& call_;
  AxisValues offsets_;
};

using Colours = std::array<Colour, device::kWarpSize>;

void write(const Call& call, Colours& colours) {
  namespace numeric = device::numeric;
  const Type type = call.instruction.type();
  for (const unsigned lane : device::EachLane(type == Type::F16 || type == Type::F16x2 ? call.lanes : 0)) {
    Colour& colour = colours[lane];
    for (uint32_t& value : colour) value = numeric::convert(numeric::kF16, numeric::kF32, value);
    if (type == Type::F16x2) colour = {colour[0] | colour[1] << 16, colour[2] | colour[3] << 16};
  }
  for (size_t index = 0; const ptx::Value& destination : call.instruction.operand(kResult)) {
    const device::Lanes result = call.operand(kResult, index);
    for (const unsigned lane : device::EachLane(destination.kind == ptx::ValueKind::Sink ? 0 : call.lanes))
      result.set(lane, colours[lane][index]);
    ++index;
  }
}

template <auto Read>
void look_up(const Call& call) {
  const Reader reader(call);
  const bool integer_coordinates = call.instruction.type(1) == Type::S32;
  Colours colours;
  const Texture* suitable = nullptr;
  reader.place.for_each_lane([&](unsigned lane, const Texture& texture) {
    if (&texture != suitable && can_sample(texture.image, reader.place.geometry(), integer_coordinates))
      suitable = &texture;
    colours[lane] = &texture == suitable ? (reader.*Read)(texture, lane) : Colour{};
  });
  write(call, colours);
  if (call.instruction.has_operand(kResident))
    call.operand(kResident).set_mask(call.lanes, device::kAllLanes);
}

void query(const Call& call) {
  const ptx::Instruction& instruction = call.instruction;
  size_t axis = instruction.has(Modifier::Height) ? 1 : 2;
  if (instruction.has(Modifier::Width)) axis = 0;
  TextureOperand(call, 1).for_each_lane([&](unsigned lane, const Texture& texture) {
    const uint32_t level = instruction.has(Modifier::Level) ? call.operand(2).get<uint32_t>(lane) : 0;
    call.operand(0).set(lane, query_size(texture.image, level)[axis]);
  });
}

// An object is no reference, and CUDA has no references any more.
void test_type(const Call& call) { call.operand(0).set_mask(call.lanes, 0); }

}  // namespace

std::optional<Operation> find_texture_operation(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::Tex:
    case Opcode::Tld4:
      if (instruction.opcode == Opcode::Tld4) return Operation{look_up<&Reader::gather>, Effect::Acts};
      return Operation{instruction.type(1) == Type::S32 ? look_up<&Reader::fetch> : look_up<&Reader::sample>,
                       Effect::Acts};
    case Opcode::Txq:
    case Opcode::Suq: return Operation{query, Effect::Acts};
    case Opcode::Istypep: return Operation{test_type};
    default: return std::nullopt;
  }
}

}  // namespace heddle::jit
