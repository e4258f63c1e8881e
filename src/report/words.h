// Counts, quotations and paragraphs, as every report in a terminal writes them.
#pragma once

#include <string>
#include <string_view>

namespace heddle::report {

// "1,984".
std::string format_count(double count);
// "1 launch", or "1,984 launches".
std::string counted(double count, std::string_view one, std::string_view many);

// At most a line's worth of a name or of source text, without control characters.
std::string shortened(std::string_view text);

// The text in lines that fit a terminal, each after a newline and the indent.
std::string wrapped(std::string_view text, size_t indent);

}  // namespace heddle::report
