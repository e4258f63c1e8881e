#include "device/machine.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "device/spec_keys.h"
#include "support/cores.h"
#include "support/diagnostics.h"
#include "support/environment.h"
#include "support/size.h"
#include "support/text.h"

namespace heddle::device {
namespace {

constexpr unsigned kMaxWorkers = 1024;

unsigned parse_count(const Setting& setting, unsigned most) {
  unsigned count = 0;
  if (llvm::StringRef(setting.value).trim().getAsInteger(10, count) || count < 1 || count > most) {
    throw Error(fmt::format("{} is `{}`, but must be a whole number from 1 to {}", setting.name,
                            setting.value, most));
  }
  return count;
}

uint64_t parse_memory(const Setting& setting) {
  const uint64_t bytes = parse_size(setting.value).value_or(0);
  if (bytes < kMinMemoryBytes || bytes > kMaxMemoryBytes) {
    throw Error(fmt::format("{} is `{}`, but must be a size from {} to {}, such as 4G or 512M", setting.name,
                            setting.value, format_size(kMinMemoryBytes), format_size(kMaxMemoryBytes)));
  }
  return bytes;
}

TensorMath parse_tensor_math(const Setting& setting) {
  const llvm::StringRef value = llvm::StringRef(setting.value).trim();
  if (value.equals_insensitive("exact")) return TensorMath::Exact;
  if (value.equals_insensitive("host")) return TensorMath::Host;
  throw Error(fmt::format("{} is `{}`, but must be `exact` or `host`", setting.name, setting.value));
}

// An error in a change names the change, and any other names the device's setting.
Spec parse_device(const MachineSettings& settings) {
  std::vector<Setting> changes;
  for (const auto& [name, list] : settings.changes) {
    for (const std::string_view change : split(list, kChangeSeparator))
      changes.push_back({name, std::string(change)});
  }
  if (!settings.device) return load_spec(kDefaultDevice, changes);
  try {
    return load_spec(settings.device->value, changes);
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (std::ranges::any_of(changes, [&](const Setting& change) { return message.starts_with(change.name); }))
      throw;
    throw Error(fmt::format("{}: {}", settings.device->name, message));
  }
}

std::optional<Setting> variable(const char* name) {
  const std::optional<std::string> value = environment_variable(name);
  if (!value) return std::nullopt;
  return Setting{name, *value};
}

}  // namespace

MachineSettings settings_from_environment() {
  MachineSettings settings = {.device = variable(kDeviceVariable),
                              .memory = variable(kMemoryVariable),
                              .gpus = variable(kGpusVariable),
                              .threads = variable(kThreadsVariable),
                              .tensor_math = variable(kTensorMathVariable)};
  if (const std::optional<Setting> changes = variable(kChangesVariable)) settings.changes.push_back(*changes);
  return settings;
}

Machine make_machine(const MachineSettings& settings) {
  Machine machine;
  machine.spec = parse_device(settings);
  if (settings.memory) machine.spec.memory_bytes = parse_memory(*settings.memory);
  if (settings.tensor_math) machine.spec.tensor_math = parse_tensor_math(*settings.tensor_math);
  if (settings.gpus) machine.gpus = parse_count(*settings.gpus, kMaxGpus);
  machine.workers = settings.threads ? parse_count(*settings.threads, kMaxWorkers) : available_cores();
  return machine;
}

Machine machine_from_environment() { return make_machine(settings_from_environment()); }

}  // namespace heddle::device
