// The statuses and structures of NVML's published interface that Heddle uses. Not every toolkit has nvml.h.
#pragma once

#include <array>
#include <cstdint>

namespace heddle::nvml {

enum class Status : uint32_t {
  Success = 0,
  Uninitialized = 1,
  InvalidArgument = 2,
  NotSupported = 3,
  NotFound = 6,
  InsufficientSize = 7,
  DriverNotLoaded = 9,
  FunctionNotFound = 13,
  VersionMismatch = 25,
  Unknown = 999,
};

enum class Clock : uint32_t { Graphics, Sm, Memory, Video };

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

struct Memory {
  uint64_t total, free, used;
};

struct Memory2 {
  unsigned version;
  uint64_t total, reserved, free, used;
};
inline constexpr unsigned kMemory2Version = sizeof(Memory2) | 2U << 24;

struct Process {
  unsigned pid;
  uint64_t memory;
};

struct Process2 {
  unsigned pid;
  uint64_t memory;
  unsigned gpu_instance = ~0U, compute_instance = ~0U;  // none, without MIG
};

}  // namespace heddle::nvml
