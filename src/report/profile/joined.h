// Writes long JSON arrays and objects straight to text: as a tree, 100,000 launches would take gigabytes.
#pragma once

#include <string>
#include <string_view>

namespace heddle::report {

// What `write` makes of each element, with separators between. It may return nothing, to leave one out.
template <class Range, class Write>
void append_joined(std::string& text, const Range& range, std::string_view separator, Write write) {
  const size_t start = text.size();
  for (const auto& element : range) {
    const std::string piece = write(element);
    if (!piece.empty() && text.size() != start) text += separator;
    text += piece;
  }
}

template <class Range, class Write>
std::string joined(const Range& range, Write write) {
  std::string text;
  append_joined(text, range, ",", write);
  return text;
}

}  // namespace heddle::report
