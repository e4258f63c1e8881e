// The machine instructions of PTX's arithmetic, as ptxas 13 emits them for sm_90, with a letter for each:
//
//   F fp32          H half          D fp64        A logic, shift, compare   I sum or move
//   M multiply      W wide multiply S MUFU        C conversion              E conversion of a double
//   P bit count     V vote          R redux       X load/store unit         G special register or LDC
//   U uniform       N no operation  J branch      B branch that is taken    Y reconvergence
//
// A capital needs the result of the capital before it. A small letter needs only the PTX's sources. Where the
// card calls a slow path for rare values, the spelling is that of the fast one.
#pragma once

#include <string_view>

#include "profile/model/machine/recipes.h"

namespace heddle::profile::model {

std::string_view spell(const Analysis& analysis, uint32_t index);

}  // namespace heddle::profile::model
