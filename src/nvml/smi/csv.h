// nvidia-smi's --query-gpu and --query-compute-apps.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "nvml/board.h"

namespace heddle::nvml {

// `fields` and `format` are the options' values. Throws Error for a word that is not known.
std::string query_gpus(std::span<const Board> boards, size_t attached, std::string_view fields,
                       std::string_view format);

// A heading at most: a process sees only its own use of the GPU.
std::string query_processes(std::string_view fields, std::string_view format);

std::string list_gpu_fields();

}  // namespace heddle::nvml
