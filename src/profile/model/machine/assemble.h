// Turns a function into machine-like code: builds and schedules each span, unrolls small loops, and sets the
// stall counts and scoreboards.
#pragma once

#include "profile/model/machine/recipes.h"

namespace heddle::profile::model {

// `registers` is what each thread may use.
Code assemble(const Analysis& analysis, unsigned registers, const device::Timing& timing);

}  // namespace heddle::profile::model
