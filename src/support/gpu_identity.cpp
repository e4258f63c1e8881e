#include "support/gpu_identity.h"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

namespace heddle {

std::array<char, 16> uuid_of_slot(unsigned slot) {
  // The slot comes first, so that a short prefix is enough in CUDA_VISIBLE_DEVICES.
  std::array<char, 16> uuid{static_cast<char>(slot)};
  std::ranges::copy(std::string_view("heddle-soft-gpu"), &uuid[1]);
  return uuid;
}

std::string uuid_text_of_slot(unsigned slot) {
  const std::array<char, 16> uuid = uuid_of_slot(slot);
  std::string text = "GPU";
  for (size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned char>(uuid[i]));
  }
  return text;
}

}  // namespace heddle
