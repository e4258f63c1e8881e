// Instruments kernels so that a shuffler can switch warps between any two of their accesses to memory.
#pragma once

namespace heddle::jit {

class Instrumenter;

Instrumenter& pausing_instrumenter();

}  // namespace heddle::jit
