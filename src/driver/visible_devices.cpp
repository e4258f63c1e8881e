#include "driver/visible_devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <utility>

#include "driver/refusal.h"
#include "support/gpu_identity.h"

namespace heddle::driver {
namespace {

std::optional<unsigned> slot_named(std::string_view entry, unsigned gpus) {
  entry.remove_prefix(std::min(entry.find_first_not_of(' '), entry.size()));
  if (entry.starts_with("GPU-") && entry != "GPU-") {
    std::optional<unsigned> match;
    for (unsigned slot = 0; slot < gpus; ++slot) {
      if (uuid_text_of_slot(slot).starts_with(entry) && std::exchange(match, slot)) return std::nullopt;
    }
    return match;
  }
  unsigned slot = gpus;
  std::from_chars(entry.data(), entry.data() + entry.size(), slot);
  return slot < gpus ? std::optional(slot) : std::nullopt;
}

}  // namespace

std::vector<unsigned> visible_slots(std::string_view list, unsigned gpus) {
  std::vector<unsigned> slots;
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
    const auto slot = slot_named(entry, gpus);
    if (!slot) break;
    if (std::ranges::count(slots, *slot) != 0) {
      throw Refusal(CUDA_ERROR_INVALID_DEVICE,
                    fmt::format("CUDA_VISIBLE_DEVICES names GPU {} twice.", *slot));
    }
    slots.push_back(*slot);
  }
  return slots;
}

}  // namespace heddle::driver
