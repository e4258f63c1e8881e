// `heddle calibrate`: builds the microbenchmarks of calibrate/, runs them on a real GPU, and keeps the device
// file that they print.
#pragma once

#include <filesystem>

namespace heddle::cli {

// Throws Error, with the remedy. A file that exists is replaced only if that is allowed and all went well.
void calibrate(const std::filesystem::path& file, bool may_replace);

}  // namespace heddle::cli
