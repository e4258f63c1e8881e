// Which bytes a texture or surface instruction touches, as far as the caches care.
#pragma once

#include "jit/ops/operation.h"
#include "profile/model/trace/coalescer.h"

namespace heddle::profile::model {

// Images are taken to lie in tiles of 64 bytes by two rows, and only their first level to be read.
void add_texels(const jit::Call& call, size_t operand, Coalescer& coalescer);

}  // namespace heddle::profile::model
