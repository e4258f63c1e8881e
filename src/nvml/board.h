// The machine's GPUs, as NVML and nvidia-smi describe them. Both ignore CUDA_VISIBLE_DEVICES, and neither
// starts the driver, so a process may still fork afterwards.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/spec.h"

namespace heddle::nvml {

// Scripts compare it with the least that they need, so it is that of a real driver for CUDA 13.0.
inline constexpr std::string_view kDriverVersion = "580.65.06";

int cuda_version();               // 13000
std::string cuda_version_text();  // "13.0"

struct Generation {
  unsigned code;  // NVML_DEVICE_ARCH_*
  std::string_view name;
};

struct Board {
  Board(const device::Spec& spec, unsigned slot);

  unsigned index;
  std::string name;
  std::string uuid;
  unsigned major, minor;
  Generation generation;
  uint64_t memory_bytes;
  unsigned memory_bus_bits;
  unsigned sm_mhz, memory_mhz;
  bool has_ecc;
  unsigned bus;
  std::string bus_id;
  unsigned pci_device_id, pci_subsystem_id;
};

// Throws Error, naming the variable, for a bad value.
std::vector<Board> boards_from_environment();

// Null if there is none. A bus id is DOMAIN:BUS:DEVICE.FUNCTION in hexadecimal, and may lack its domain.
const Board* find_by_bus_id(std::span<const Board> boards, const std::string& id);
const Board* find_by_uuid(std::span<const Board> boards, std::string_view uuid);

}  // namespace heddle::nvml
