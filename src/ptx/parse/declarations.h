// Declarations of registers, variables and parameters (manual, section 5.4).
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/module.h"
#include "ptx/parse/lexer.h"
#include "ptx/parse/scopes.h"

namespace heddle::ptx {

// All that comes before the names: `.global .align 8 .v2 .f32`.
struct Declaration {
  std::optional<Space> space;  // none for registers
  Type type = Type::None;
  unsigned elements = 1;
  uint32_t alignment = 0;  // 0 for the natural one
  bool is_managed = false;
};

// One of the names, with its dimensions.
struct Declarator {
  std::string_view name;
  std::optional<uint64_t> range;     // `name<range>`
  std::vector<uint64_t> dimensions;  // the first is 0 if it was left out
};

bool at_declaration(const Lexer& lexer);
Declaration parse_declaration(Lexer& lexer);
Declarator parse_declarator(Lexer& lexer);

// The variables that the next declarator names: one, or several for `name<count>`. `names` keeps theirs.
std::vector<Declarator> parse_variable_names(Lexer& lexer, std::deque<std::string>& names);

Variable make_variable(const Lexer& lexer, const Declaration& declaration, const Declarator& declarator);

// Reads what follows the `=`. `budget` is how many more bytes the module may initialise.
void parse_initializer(Lexer& lexer, Scopes& scopes, const Declaration& declaration,
                       const Declarator& declarator, Variable& variable, uint64_t& budget);

}  // namespace heddle::ptx
