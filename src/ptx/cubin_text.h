// The PTX that ptxas keeps in a cubin under -lineinfo or -G, and the source lines that it came from.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "ptx/parser.h"

namespace heddle::ptx {

// One for each file that was linked into the cubin, without a name. Throws Error if the cubin is malformed.
std::vector<Source> sources_in_cubin(std::span<const std::byte> cubin);

}  // namespace heddle::ptx
