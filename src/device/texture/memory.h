// Texels are reached through the page table, so an object that outlives its memory can harm nothing.
#pragma once

#include <cstddef>

#include "device/fault.h"
#include "device/page_table.h"

namespace heddle::device::texture {

// The texture unit knows no lanes: its faults name lane 0, and the caller corrects that.
[[gnu::cold]] inline std::byte* find_texel_slowly(const PageTable& memory, Address address, size_t size,
                                                  Access access) {
  if (std::byte* host = memory.translate_range(address, size, access)) return host;
  throw Fault(FaultKind::IllegalAddress, 0,
              "this GPU can reach no memory behind the texture or surface; is it a host pointer, freed, or "
              "smaller than its description?");
}

inline std::byte* texel_bytes(const PageTable& memory, Address address, size_t size,
                              Access access = Access::Read) {
  std::byte* host = memory.translate_quickly(address, size);
  return host != nullptr ? host : find_texel_slowly(memory, address, size, access);
}

}  // namespace heddle::device::texture
