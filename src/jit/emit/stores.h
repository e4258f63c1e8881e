// Stores. Where several lanes write the same byte, the lowest wins, as on the card.
#pragma once

#include "jit/emit/registers.h"

namespace heddle::jit {

// Emits the current node.
void emit_store(Registers& registers);

}  // namespace heddle::jit
