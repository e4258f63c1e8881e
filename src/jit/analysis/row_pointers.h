// Where each lane goes along a row of its own, as in `a[i * n + k]`, nvcc steps a pointer for each. Adding to
// those, and checking them, takes longer than the loads do.
#pragma once

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

// Keeps each such pointer as two registers: a base that the warp shares and steps, and a 32-bit index that
// stays as it is. They are joined just before each use, which makes an access `array[index]`.
void split_row_pointers(Subject& subject, Graph& graph);

}  // namespace heddle::jit
