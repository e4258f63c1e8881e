// Kernels often cut an index into a row and a column, as i / n and i % n. Nearly every warp lies within one
// row, so the converged version guesses that: the row is then a scalar, and the column regular. A warp for
// which a guess is wrong goes on in the general version.
#pragma once

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

// After each such quotient, starts a basic block with a copy of it that has a `guessed_step`.
void guess_quotients(Subject& subject, Graph& graph);

}  // namespace heddle::jit
