// The lanes' offsets, as generated code hands them to the runtime.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heddle::jit {

// Whether so many lanes have one element each, side by side.
template <size_t kBytes, uint32_t kLanes>
bool is_run(const uint32_t* offsets) {
  if (offsets[kLanes - 1] - offsets[0] != (kLanes - 1) * kBytes) return false;
  uint32_t strays = 0;
  for (uint32_t lane = 0; lane < kLanes; ++lane) strays |= (offsets[lane] - offsets[0]) ^ (lane * kBytes);
  return strays == 0;
}

}  // namespace heddle::jit
