// The rules are in the manual's notes on each floating-point instruction.
#include "ptx/parse/legacy.h"

#include <algorithm>
#include <string>

namespace heddle::ptx {
namespace {

bool is_before(const Unit& unit, unsigned target) { return unit.target != 0 && unit.target < target; }

// What an instruction that names no rounding means.
std::string_view implied_rounding(std::string_view text, const Unit& unit) {
  const bool is_double = text.ends_with(".f64");
  if (text.starts_with("mad."))
    return unit.version < (is_double ? 14 : 32) || is_before(unit, 20) ? ".rn" : "";
  if (unit.version >= 14) return "";
  return is_double && !text.starts_with("rsqrt.") ? ".rn" : ".approx";
}

bool implies_flush(std::string_view text, const Unit& unit) {
  const bool is_wide_conversion = text.starts_with("cvt.") && text.find("64") != std::string_view::npos;
  return is_before(unit, 20) && text.find(".f32") != std::string_view::npos &&
         !(is_wide_conversion && unit.version <= 14);
}

}  // namespace

const MnemonicMatch& match_in_unit(MnemonicTable& table, std::string_view text, const Unit& unit) {
  const MnemonicMatch* match = &table.match(text);
  const auto add_if_it_fits = [&](std::string_view modifier) {
    const MnemonicMatch& longer = table.match(match->mnemonic->text + std::string(modifier));
    if (!longer.forms.empty()) match = &longer;
  };
  if (match->forms.empty()) add_if_it_fits(implied_rounding(text, unit));
  if (implies_flush(text, unit)) add_if_it_fits(".ftz");
  return *match;
}

bool has_demoted_doubles(const Mnemonic& mnemonic, const Unit& unit) {
  return is_before(unit, 13) && std::ranges::find(mnemonic.types, Type::F64) != mnemonic.types.end();
}

}  // namespace heddle::ptx
