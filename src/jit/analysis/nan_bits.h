// The card has one NaN in each format below f64, where the host has many. Making a result the card's own
// costs a comparison and a blend, so it is done only where the bits could be seen.
#pragma once

#include <vector>

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

// By register: whether any instruction can tell one NaN in it from another.
std::vector<bool> find_where_nan_bits_matter(const Subject& subject, const Graph& graph);

// Where a loop computes a value whose bits are seen only after it, adds -0 to the value there. That leaves
// any number as it is, and the loop need not look for NaNs.
void settle_nans_after_loops(Subject& subject, Graph& graph);

}  // namespace heddle::jit
