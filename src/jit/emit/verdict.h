// A quick scalar test of whether a varying predicate is the same in all lanes, as that of `i < n` nearly
// always is. The converged version then need not compute its mask.
#pragma once

#include <optional>
#include <vector>

#include "jit/emit/registers.h"

namespace heddle::jit {

// For the result of the current node, whose sources these are.
std::optional<Verdict> find_verdict(Registers& registers, const std::vector<Held>& sources);

}  // namespace heddle::jit
