// Lanes that have left a loop keep what they took out of it, so each write inside would have to spare them,
// and even a count of turns would be a vector. This pass gives the loop registers of its own, which lanes
// copy out as they leave.
#pragma once

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

void copy_at_loop_exits(Subject& subject, Graph& graph);

}  // namespace heddle::jit
