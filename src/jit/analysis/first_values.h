// A register has one shape wherever it is live. So where a loop starts a hash from the thread's index, in the
// index's own register, every address made from that index would be taken to be scattered.
#pragma once

#include "jit/analysis/graph.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

// If a varying register's first value is not varying, copies that to a register of its own, for the
// instructions that can read no other.
void set_first_values_apart(Subject& subject, Graph& graph);

}  // namespace heddle::jit
