#include "driver/memory/transfer.h"

#include <algorithm>
#include <cstring>

#include "driver/graph/memory.h"
#include "driver/memory/host.h"
#include "driver/memory/virtual_memory.h"
#include "driver/observer.h"
#include "driver/platform.h"

namespace heddle::driver {
namespace {

size_t span_of(const Place& place, const Extent& extent) {
  require(extent.height == 1 || place.pitch >= extent.width);
  const size_t slice = checked_size(extent.height - 1, place.pitch, extent.width);
  require(extent.depth == 1 || place.slice_pitch >= slice);
  return checked_size(extent.depth - 1, place.slice_pitch, slice);
}

void for_each_row(const Extent& extent, const auto& visit) {
  if (extent.empty()) return;
  for (size_t z = 0; z < extent.depth; ++z) {
    for (size_t y = 0; y < extent.height; ++y) visit(y, z);
  }
}

void copy_rows(const Region& to, const Region& from, const Extent& extent) {
  for_each_row(extent, [&](size_t y, size_t z) { std::memmove(to.row(y, z), from.row(y, z), extent.width); });
}

void require_room(const Region& region, const Extent& extent) {
  require_host_memory_for({region.bytes, std::min(region.span, extent.volume())});
}

}  // namespace

Region resolve(const Place& place, const Extent& extent, device::Access access) {
  Region region{place};
  const auto require_range = [&](bool is_valid) {
    if (!is_valid && observer != nullptr) observer->refused_range(place.address, region.span, access);
    require(is_valid);
  };
  if (extent.empty()) return region;
  region.span = span_of(place, extent);
  region.bytes = platform().addresses.bytes(place.address);
  auto allocation = platform().allocations.find(place.address);
  if (!allocation) {
    allocation = planned_allocation(place.address);
    region.is_planned = allocation != nullptr;
  }
  if (!allocation) {
    require_range(!place.on_device && place.address != 0 && !platform().addresses.contains(place.address) &&
                  host_has_mapped(place.address, region.span));
    return region;
  }
  require_range(allocation->origin == Origin::Mapped
                    ? platform().virtual_memory.is_accessible(place.address, region.span)
                    : region.span <= allocation->end() - place.address);
  region.kind = allocation->kind;
  region.context = allocation->context;
  return region;
}

Copy::Copy(const Place& to, const Place& from, const Extent& size)
    : extent(size), destination(resolve(to, size, device::Access::Write)), source(resolve(from, size)) {
  require_room(destination, extent);
}

void Copy::stage() {
  require_host_memory(extent.volume());
  staged = std::make_shared<std::vector<std::byte>>(extent.volume());
  Region packed = source;
  packed.bytes = staged->data();
  packed.pitch = extent.width;
  packed.slice_pitch = extent.width * extent.height;
  copy_rows(packed, source, extent);
  source = packed;
}

void Copy::run() const { copy_rows(destination, source, extent); }

Fill::Fill(const Place& place, const Extent& size, uint32_t pattern, unsigned element_size)
    : extent(size),
      destination(resolve(place, size, device::Access::Write)),
      value(pattern),
      value_size(element_size) {
  if (extent.empty()) return;
  require(destination.kind && place.address % element_size == 0);
  require(extent.height == 1 || place.pitch % element_size == 0);
  if (value != 0) require_room(destination, extent);
}

void Fill::run() const {
  for_each_row(extent, [&](size_t y, size_t z) {
    std::byte* row = destination.row(y, z);
    if (value == 0) {
      zero_sparsely({row, extent.width});
    } else if (value_size == 1) {
      std::memset(row, static_cast<int>(value), extent.width);
    } else if (value_size == 2) {
      std::fill_n(reinterpret_cast<uint16_t*>(row), extent.width / 2, static_cast<uint16_t>(value));
    } else {
      std::fill_n(reinterpret_cast<uint32_t*>(row), extent.width / 4, value);
    }
  });
}

}  // namespace heddle::driver
