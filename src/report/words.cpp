#include "report/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace heddle::report {

std::string format_count(double count) {
  std::string digits = fmt::format("{:.0f}", count);
  for (auto place = std::ssize(digits) - 3; place > 0; place -= 3) digits.insert(place, ",");
  return digits;
}

std::string counted(double count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", format_count(count), std::round(count) == 1 ? one : many);
}

std::string shortened(std::string_view text) {
  constexpr size_t kLongest = 90;
  size_t size = std::min(text.size(), kLongest);
  while (size < text.size() && (text[size] & 0xC0) == 0x80) ++size;  // to the end of a character
  std::string line(text.substr(0, size));
  std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
  return size < text.size() ? line + "…" : line;
}

std::string wrapped(std::string_view text, size_t indent) {
  constexpr size_t kWidth = 100;
  std::string lines;
  size_t column = kWidth;
  for (const std::string_view word : split(text, ' ')) {
    const bool fits = column + 1 + word.size() <= kWidth;
    lines += fits ? " " : '\n' + std::string(indent, ' ');
    column = (fits ? column + 1 : indent) + word.size();
    lines += word;
  }
  return lines;
}

}  // namespace heddle::report
