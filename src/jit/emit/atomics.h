// The common atomics, which combine one number of each lane with global or shared memory. They are checked
// once for the warp. Any other, and any that fails its check, is an ordinary operation.
#pragma once

#include <optional>

#include "device/reduction.h"
#include "jit/analysis/subject.h"

namespace heddle::jit {

class Registers;

// If the instruction is one of those.
std::optional<device::Reduction> reduction_of(const Subject& subject, const ptx::Instruction& instruction);

// Emits the current node.
void emit_atomic(Registers& registers, const device::Reduction& reduction);

}  // namespace heddle::jit
