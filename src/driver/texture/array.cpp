#include "driver/texture/array.h"

#include <algorithm>

#include "driver/context.h"
#include "driver/texture/element.h"
#include "driver/texture/shape.h"

namespace heddle::driver {
namespace {

using Shape = CUDA_ARRAY3D_DESCRIPTOR;

Extent extent_of(const Shape& shape) {
  return {shape.Width * element_format(shape.Format, shape.NumChannels).bytes(),
          std::max<size_t>(shape.Height, 1), std::max<size_t>(shape.Depth, 1)};
}

std::unique_ptr<Buffer> allocate_levels(Context& context, const Shape& shape, unsigned levels) {
  size_t size = 0;
  for (unsigned level = 0; level < levels; ++level) size += extent_of(level_shape(shape, level)).volume();
  return std::make_unique<Buffer>(context, MemoryKind::Device, size, Purpose::Array);
}

bool lies_within(size_t start, size_t size, size_t end) { return start <= end && size <= end - start; }

}  // namespace

Array::Array(Context& context, const Shape& shape) : Array(context, shape, 0) {
  check_shape(context.gpu(), shape, false);
  is_level_ = false;
  memory_ = allocate_levels(context, shape, 1);
  address_ = memory_->address();
}

Array::Array(Context& context, const Shape& shape, Address address)
    : Object(&context),
      shape_(shape),
      format_(element_format(shape.Format, shape.NumChannels)),
      address_(address) {}

device::texture::Image Array::image() const {
  const device::texture::Geometry geometry = geometry_of(shape_);
  const Extent extent = extent_of(shape_);
  const auto slices = static_cast<uint32_t>(extent.depth);
  const uint32_t depth = geometry.dimensions == 3 ? slices : 1;
  const device::texture::Level level{
      address_,
      {static_cast<uint32_t>(shape_.Width), static_cast<uint32_t>(extent.height), depth},
      extent.width,
      extent.width * extent.height};
  return {format_, geometry, slices / (geometry.cube ? device::texture::kCubeFaces : depth), {level}};
}

Place Array::place(size_t x, size_t y, size_t z, const Extent& box) const {
  const Extent extent = extent_of(shape_);
  require(lies_within(x, box.width, extent.width) && lies_within(y, box.height, extent.height) &&
          lies_within(z, box.depth, extent.depth));
  return {address_ + (z * extent.height + y) * extent.width + x, extent.width, extent.width * extent.height,
          true};
}

Place Array::place_of_run(size_t x, size_t y, size_t size) const {
  const Place start = place(x, y, 0, {1});
  require(lies_within(start.address - address_, size, start.slice_pitch));
  return start;
}

MipmappedArray::MipmappedArray(Context& context, const Shape& shape, unsigned levels) : Object(&context) {
  check_shape(context.gpu(), shape, true);
  levels = std::clamp(levels, 1U, full_level_count(shape));
  memory_ = allocate_levels(context, shape, levels);
  Address next = memory_->address();
  for (unsigned index = 0; index < levels; ++index) {
    next += extent_of(levels_.emplace_back(open<Array>(context, level_shape(shape, index), next))->shape())
                .volume();
  }
}

const std::shared_ptr<Array>& MipmappedArray::level(unsigned index) const {
  require(index < levels_.size());
  return levels_[index];
}

device::texture::Image MipmappedArray::image() const {
  device::texture::Image image = levels_[0]->image();
  for (const auto& array : std::span(levels_).subspan(1)) image.levels.push_back(array->image().levels[0]);
  return image;
}

void MipmappedArray::on_close() {
  for (const auto& array : levels_) array->close();
  memory_.reset();
}

}  // namespace heddle::driver
