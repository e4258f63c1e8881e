// What nvidia-smi prints for people. Scripts search it too, so each page is laid out as NVIDIA's is.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "nvml/board.h"

namespace heddle::nvml {

std::string version_page();                               // --version
std::string list_page(std::span<const Board> boards);     // -L
std::string summary_page(std::span<const Board> boards);  // no option

// -q. `sections` is the value of -d, or empty for all. Throws Error for one that is not known.
std::string details_page(std::span<const Board> boards, size_t attached, std::string_view sections);

}  // namespace heddle::nvml
