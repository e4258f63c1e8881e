// What tells a machine's GPUs apart. The driver and NVML must agree on it.
#pragma once

#include <array>
#include <string>

namespace heddle {

std::array<char, 16> uuid_of_slot(unsigned slot);

// As CUDA_VISIBLE_DEVICES and NVML write it: "GPU-" and five groups of digits.
std::string uuid_text_of_slot(unsigned slot);

inline unsigned pci_bus_of_slot(unsigned slot) { return slot + 1; }

}  // namespace heddle
