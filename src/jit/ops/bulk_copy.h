// Decodes a tensor copy, for the instruction itself and for observers.
#pragma once

#include "device/async/tensor_copy.h"
#include "jit/ops/operation.h"

namespace heddle::jit {

// Throws Fault if the card would.
device::TensorCopy read_tensor_copy(const Call& call, unsigned lane, bool is_store);

}  // namespace heddle::jit
