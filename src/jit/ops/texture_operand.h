// The operand in brackets that texture and surface instructions share: a handle, then any layer, then
// the coordinates.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "device/fault.h"
#include "device/texture/texture.h"
#include "jit/ops/operation.h"

namespace heddle::jit {

// Up to `count` elements of an operand, from `first`, and then zeros.
class AxisValues {
 public:
  AxisValues(const Call& call, size_t which, size_t first, size_t count);

  template <class T>
  [[nodiscard]] std::array<T, 3> get(unsigned lane) const {
    return {axes_[0].get<T>(lane), axes_[1].get<T>(lane), axes_[2].get<T>(lane)};
  }

 private:
  std::array<device::Lanes, 3> axes_;
};

class TextureOperand {
 public:
  TextureOperand(const Call& call, size_t which);

  [[nodiscard]] const device::texture::Geometry& geometry() const { return geometry_; }
  [[nodiscard]] const device::PageTable& memory() const { return memory_; }

  [[nodiscard]] uint32_t layer(unsigned lane) const {
    return geometry_.layered ? call_.operand(which_, 1).get<uint32_t>(lane) : 0;
  }
  template <class T>
  [[nodiscard]] std::array<T, 3> coordinates(unsigned lane) const {
    return coordinates_.get<T>(lane);
  }

  // Calls visit(lane, texture), and charges any fault to that lane.
  void for_each_lane(const auto& visit) const {
    const device::Lanes handles = call_.operand(which_);
    const device::texture::Texture* texture = nullptr;
    uint64_t bound = 0;
    for (const unsigned lane : call_.each_lane()) {
      try {
        const auto handle = handles.get<uint64_t>(lane);
        if (texture == nullptr || handle != bound) texture = &bind(bound = handle);
        visit(lane, *texture);
      } catch (const device::Fault& fault) {
        throw device::Fault(fault.kind(), lane, fault.what());
      }
    }
  }

 private:
  [[nodiscard]] const device::texture::Texture& bind(uint64_t handle) const;

  const Call& call_;
  size_t which_;
  device::texture::Geometry geometry_;
  AxisValues coordinates_;
  const device::PageTable& memory_;
};

}  // namespace heddle::jit
