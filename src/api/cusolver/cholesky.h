// The Cholesky factorisation, which the generalised eigenvalue problems also begin with.
#pragma once

#include "api/math/call.h"

namespace heddle::api::math {

// Returns the order of the first leading minor that is not positive, or zero.
Int factorize_definite(Part part, const View& a);

}  // namespace heddle::api::math
