// NVIDIA's libraries that cannot run here. The command names them where a file shows that it links one, and
// the driver API where one calls it.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace heddle {

// Each holds a private copy of the runtime, or asks the driver for what NVIDIA has not published. Heddle has
// its own of some versions, which the caller rules out.
inline bool is_closed_library(std::string_view soname) {
  constexpr std::array kStems = {"libcublas",   "libcudnn",    "libcudss",  "libcufft",
                                 "libcufile",   "libcupti",    "libcurand", "libcusolver",
                                 "libcusparse", "libcutensor", "libnccl",   "libnpp",
                                 "libnvblas",   "libnvinfer",  "libnvjpeg", "libnvshmem"};
  return std::ranges::any_of(kStems, [&](const char* stem) { return soname.starts_with(stem); });
}

}  // namespace heddle
