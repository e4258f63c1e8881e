// Early versions of PTX, and targets before sm_20, leave out modifiers that must now be written.
#pragma once

#include <string_view>

#include "ptx/parse/mnemonics.h"

namespace heddle::ptx {

// Matches `text`, with the modifiers that the unit's version and target imply added at its end.
const MnemonicMatch& match_in_unit(MnemonicTable& table, std::string_view text, const Unit& unit);

// Before sm_13, `map_f64_to_f32` makes a double a float in 64 bits of storage. That is not implemented.
bool has_demoted_doubles(const Mnemonic& mnemonic, const Unit& unit);

}  // namespace heddle::ptx
