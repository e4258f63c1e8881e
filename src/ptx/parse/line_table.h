// Turns one text's `.file` and `.loc` directives into the module's files and locations.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "ptx/module.h"
#include "ptx/parse/lexer.h"
#include "ptx/parser.h"

namespace heddle::ptx {

class LineTable {
 public:
  LineTable(Lexer& lexer, Module& module, const Origins& origins);

  // Each reads what follows the directive's name.
  void parse_file();
  uint32_t parse_location();

  // For a line of the text that no `.loc` covers.
  [[nodiscard]] uint32_t location_of(uint32_t line) const;

 private:
  using Position = std::array<uint32_t, 3>;  // file, line and column

  uint32_t parse_file_number();
  Position parse_position();
  uint32_t add(const Position& position, uint32_t inlined_at);

  Lexer& lexer_;
  Module& module_;
  std::map<uint32_t, uint32_t> files_;
  // `inlined_at` names only a position. What that in turn was inlined into is as its last `.loc` said.
  std::map<Position, uint32_t> latest_;
  std::map<uint32_t, uint32_t> origins_{{0, 0}};  // locations, by the line from which each holds
};

}  // namespace heddle::ptx
