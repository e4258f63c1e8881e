// The emulated machine, as the HEDDLE_* environment variables describe it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/spec.h"

namespace heddle::device {

inline constexpr const char* kDeviceVariable = "HEDDLE_DEVICE";
inline constexpr const char* kMemoryVariable = "HEDDLE_MEMORY";
inline constexpr const char* kGpusVariable = "HEDDLE_GPUS";
inline constexpr const char* kThreadsVariable = "HEDDLE_THREADS";
inline constexpr const char* kTensorMathVariable = "HEDDLE_TENSOR_MATH";
inline constexpr const char* kChangesVariable = "HEDDLE_SET";
inline constexpr char kChangeSeparator = ';';

inline constexpr const char* kDefaultDevice = "h100";
inline constexpr unsigned kMaxGpus = 16;

struct Machine {
  Spec spec;             // HEDDLE_DEVICE, with HEDDLE_SET, HEDDLE_MEMORY and HEDDLE_TENSOR_MATH applied
  unsigned gpus = 1;     // HEDDLE_GPUS, before CUDA_VISIBLE_DEVICES
  unsigned workers = 1;  // HEDDLE_THREADS, or the cores available to the process
};

struct MachineSettings {
  std::optional<Setting> device;
  std::optional<Setting> memory;
  std::optional<Setting> gpus;
  std::optional<Setting> threads;
  std::optional<Setting> tensor_math;
  std::vector<Setting> changes;  // to the device's figures
};

MachineSettings settings_from_environment();

// Throws Error, naming the setting, for a bad value.
Machine make_machine(const MachineSettings& settings);

// Throws Error, naming the variable, for a bad value.
Machine machine_from_environment();

}  // namespace heddle::device
