#include "ptx/parse/line_table.h"

#include <filesystem>
#include <ranges>

#include "ptx/parse/constant.h"

namespace heddle::ptx {

LineTable::LineTable(Lexer& lexer, Module& module, const Origins& origins) : lexer_(lexer), module_(module) {
  std::map<std::string_view, uint32_t> numbers;
  for (const auto& [first_line, origin] : origins) {
    uint32_t& location = origins_[first_line];
    for (const auto& [name, line] : std::views::reverse(origin)) {
      const auto [file, is_new] = numbers.try_emplace(name, module_.files.size());
      if (is_new) module_.files.push_back(name);
      location = add({file->second, line, 0}, location);
    }
  }
}

uint32_t LineTable::location_of(uint32_t line) const { return std::prev(origins_.upper_bound(line))->second; }

// A file is numbered at its first mention, since nvcc names the files after the code.
uint32_t LineTable::parse_file_number() {
  const auto [entry, is_new] = files_.try_emplace(parse_count(lexer_), module_.files.size());
  if (is_new) module_.files.emplace_back("an unnamed file");
  return entry->second;
}

void LineTable::parse_file() {
  const uint32_t file = parse_file_number();
  std::filesystem::path path = unquote(lexer_.expect(TokenKind::String, "a file name").text);
  if (lexer_.at(TokenKind::String)) path /= unquote(lexer_.take().text);
  module_.files[file] = path.lexically_normal();
  while (lexer_.accept(",")) parse_integer(lexer_);  // its time and size
}

LineTable::Position LineTable::parse_position() {
  return {parse_file_number(), static_cast<uint32_t>(parse_count(lexer_)),
          static_cast<uint32_t>(parse_count(lexer_))};
}

uint32_t LineTable::add(const Position& position, uint32_t inlined_at) {
  uint32_t& latest = latest_[position];
  if (latest == 0 || module_.locations[latest].inlined_at != inlined_at) {
    latest = module_.locations.size();
    module_.locations.push_back({position[0], position[1], position[2], inlined_at});
  }
  return latest;
}

uint32_t LineTable::parse_location() {
  const Position position = parse_position();
  uint32_t inlined_at = 0;
  while (lexer_.accept(",")) {
    if (lexer_.accept("function_name")) {
      lexer_.take();
      if (lexer_.accept("+")) parse_count(lexer_);
    } else {
      lexer_.expect("inlined_at");
      const Position caller = parse_position();
      inlined_at = latest_.contains(caller) ? latest_[caller] : add(caller, 0);
    }
  }
  return add(position, inlined_at);
}

}  // namespace heddle::ptx
