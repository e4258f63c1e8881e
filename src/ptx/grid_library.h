// The cudaCG functions of NVIDIA's device runtime, which Numba calls for its grid-wide barrier. They are PTX,
// so that the checker and the profiler see their ordering as they see that of `grid.sync()`.
#pragma once

#include "ptx/parser.h"

namespace heddle::ptx {

// Whether the module declares one of them and does not define it.
bool needs_grid_library(const Module& module);

const Source& grid_library();

}  // namespace heddle::ptx
