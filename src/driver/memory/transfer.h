// Copies and fills of up to three dimensions, checked against the allocations that they touch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "driver/memory/allocation.h"

namespace heddle::driver {

struct Extent {
  size_t width = 0;  // in bytes
  size_t height = 1;
  size_t depth = 1;

  [[nodiscard]] bool empty() const { return width == 0 || height == 0 || depth == 0; }
  [[nodiscard]] size_t volume() const { return width * height * depth; }
};

// Where a box of bytes starts, and how far apart its rows and slices are. An array is such a place too.
struct Place {
  Address address = 0;
  size_t pitch = 0;
  size_t slice_pitch = 0;
  bool on_device = false;  // the program says so, which rules out pageable memory
};

// A place that has been checked.
struct Region : Place {
  std::byte* bytes = nullptr;
  size_t span = 0;                 // from the first byte to past the last
  std::optional<MemoryKind> kind;  // none for pageable memory
  Context* context = nullptr;      // that owns the memory, if one does
  bool is_planned = false;         // an allocation node has the address, but has not allocated it

  [[nodiscard]] std::byte* row(size_t y, size_t z) const { return bytes + y * pitch + z * slice_pitch; }
};

Region resolve(const Place& place, const Extent& extent, device::Access access = device::Access::Read);

struct Copy {
  Copy(const Place& to, const Place& from, const Extent& size);

  // Takes the source's bytes now, so that the program may reuse it.
  void stage();
  void run() const;

  Extent extent;
  Region destination;
  Region source;
  std::shared_ptr<std::vector<std::byte>> staged;
};

struct Fill {
  // Repeats the low `element_size` bytes of `pattern`: 1, 2 or 4.
  Fill(const Place& place, const Extent& size, uint32_t pattern, unsigned element_size);

  void run() const;

  Extent extent;
  Region destination;
  uint32_t value;
  unsigned value_size;
};

}  // namespace heddle::driver
