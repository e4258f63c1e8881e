// libnvidia-ml.so.1: the queries by which programs and build scripts look for a GPU. A function that is not
// here is not exported either, so the loader or the caller's own look-up names it.
#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "nvml/abi.h"
#include "nvml/board.h"
#include "support/diagnostics.h"

namespace heddle::nvml {
namespace {

using Handle = const Board*;

std::mutex mutex;
unsigned initializations = 0;
std::span<const Board> boards;  // never freed: handles are used from the program's destructors

void require(bool condition, Status otherwise = Status::InvalidArgument) {
  if (!condition) throw otherwise;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

template <class T>
T& deref(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

void copy_text(char* buffer, unsigned size, std::string_view text) {
  require(buffer != nullptr);
  require(text.size() < size, Status::InsufficientSize);
  buffer[text.copy(buffer, text.size())] = '\0';
}

Status guard(const auto& function) {
  try {
    const std::lock_guard lock(mutex);
    function();
    return Status::Success;
  } catch (const Status& status) {
    return status;
  } catch (const std::exception& error) {
    print_diagnostic(error.what());
    return boards.empty() ? Status::DriverNotLoaded : Status::Unknown;
  }
}

Status once_started(const auto& function) {
  return guard([&] {
    require(initializations > 0, Status::Uninitialized);
    function();
  });
}

Status query(Handle gpu, const auto& function) {
  return once_started([&] {
    require(std::ranges::any_of(boards, [&](const Board& board) { return &board == gpu; }));
    function();
  });
}

Status unsupported(Handle gpu) {
  return query(gpu, [] { require(false, Status::NotSupported); });
}

// Each process has the card to itself, and one that has not loaded the engine holds nothing.
uint64_t memory_in_use(const Board& board) {
  void* const engine = dlopen("libheddle.so", RTLD_LAZY | RTLD_NOLOAD);
  if (engine == nullptr) return 0;
  const auto find = reinterpret_cast<void* (*)(const char*)>(dlsym(engine, "heddle_entry_point"));
  const uint64_t bytes = reinterpret_cast<uint64_t (*)(unsigned)>(find("memory_in_use"))(board.index);
  dlclose(engine);
  return bytes;
}

template <class Entry>
Status list_processes(Handle gpu, unsigned* count, Entry* entries) {
  return query(gpu, [&] {
    const uint64_t used = memory_in_use(*gpu);
    const unsigned room = std::exchange(deref(count), used > 0 ? 1 : 0);
    require(room >= *count, Status::InsufficientSize);
    if (used > 0) deref(entries) = {static_cast<unsigned>(getpid()), used};
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

Status nvmlInit() {
  return guard([] {
    if (boards.empty()) boards = *new std::vector(boards_from_environment());
    ++initializations;
  });
}
Status nvmlInit_v2() { return nvmlInit(); }
Status nvmlInitWithFlags(unsigned /*flags*/) { return nvmlInit(); }

Status nvmlShutdown() {
  return once_started([] { --initializations; });
}

const char* nvmlErrorString(Status status) {
  switch (status) {
    case Status::Success: return "Success";
    case Status::Uninitialized: return "Uninitialized";
    case Status::InvalidArgument: return "Invalid Argument";
    case Status::NotSupported: return "Not Supported";
    case Status::NotFound: return "Not Found";
    case Status::InsufficientSize: return "Insufficient Size";
    case Status::DriverNotLoaded: return "Driver Not Loaded";
    case Status::FunctionNotFound: return "Function Not Found";
    case Status::VersionMismatch: return "Argument Version Mismatch";
    default: return "Unknown Error";
  }
}

Status nvmlSystemGetDriverVersion(char* text, unsigned size) {
  return once_started([&] { copy_text(text, size, kDriverVersion); });
}

Status nvmlSystemGetNVMLVersion(char* text, unsigned size) {
  return guard([&] { copy_text(text, size, fmt::format("{}.{}", cuda_version() / 1000, kDriverVersion)); });
}

Status nvmlSystemGetCudaDriverVersion(int* version) {
  return guard([&] { deref(version) = cuda_version(); });
}
Status nvmlSystemGetCudaDriverVersion_v2(int* version) { return nvmlSystemGetCudaDriverVersion(version); }

// Finding a GPU.

Status nvmlDeviceGetCount(unsigned* count) {
  return once_started([&] { deref(count) = boards.size(); });
}
Status nvmlDeviceGetCount_v2(unsigned* count) { return nvmlDeviceGetCount(count); }

Status nvmlDeviceGetHandleByIndex(unsigned index, Handle* gpu) {
  return once_started([&] {
    require(index < boards.size());
    deref(gpu) = &boards[index];
  });
}
Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Handle* gpu) {
  return nvmlDeviceGetHandleByIndex(index, gpu);
}

Status nvmlDeviceGetHandleByUUID(const char* uuid, Handle* gpu) {
  return once_started([&] {
    deref(gpu) = find_by_uuid(boards, &deref(uuid));
    require(*gpu != nullptr, Status::NotFound);
  });
}

Status nvmlDeviceGetHandleByPciBusId(const char* id, Handle* gpu) {
  return once_started([&] {
    deref(gpu) = find_by_bus_id(boards, &deref(id));
    require(*gpu != nullptr, Status::NotFound);
  });
}
Status nvmlDeviceGetHandleByPciBusId_v2(const char* id, Handle* gpu) {
  return nvmlDeviceGetHandleByPciBusId(id, gpu);
}

// What it is.

Status nvmlDeviceGetName(Handle gpu, char* text, unsigned size) {
  return query(gpu, [&] { copy_text(text, size, gpu->name); });
}

Status nvmlDeviceGetUUID(Handle gpu, char* text, unsigned size) {
  return query(gpu, [&] { copy_text(text, size, gpu->uuid); });
}

Status nvmlDeviceGetIndex(Handle gpu, unsigned* index) {
  return query(gpu, [&] { deref(index) = gpu->index; });
}
Status nvmlDeviceGetMinorNumber(Handle gpu, unsigned* number) { return nvmlDeviceGetIndex(gpu, number); }

Status nvmlDeviceGetCudaComputeCapability(Handle gpu, unsigned* major, unsigned* minor) {
  return query(gpu, [&] { deref(major) = gpu->major, deref(minor) = gpu->minor; });
}

Status nvmlDeviceGetArchitecture(Handle gpu, unsigned* architecture) {
  return query(gpu, [&] { deref(architecture) = gpu->generation.code; });
}

Status nvmlDeviceGetPciInfo_v3(Handle gpu, PciInfo* pci) {
  return query(gpu, [&] {
    deref(pci) = {.bus = gpu->bus, .device_id = gpu->pci_device_id, .subsystem_id = gpu->pci_subsystem_id};
    copy_text(pci->bus_id.data(), pci->bus_id.size(), gpu->bus_id);
    copy_text(pci->legacy_bus_id.data(), pci->legacy_bus_id.size(), gpu->bus_id.substr(4));
  });
}

Status nvmlDeviceGetMemoryBusWidth(Handle gpu, unsigned* bits) {
  return query(gpu, [&] { deref(bits) = gpu->memory_bus_bits; });
}

Status nvmlDeviceGetMaxClockInfo(Handle gpu, Clock clock, unsigned* mhz) {
  return query(gpu, [&] {
    require(clock <= Clock::Video);
    require(clock != Clock::Video, Status::NotSupported);
    deref(mhz) = clock == Clock::Memory ? gpu->memory_mhz : gpu->sm_mhz;
  });
}
Status nvmlDeviceGetClockInfo(Handle gpu, Clock clock, unsigned* mhz) {
  return nvmlDeviceGetMaxClockInfo(gpu, clock, mhz);
}

// Its modes. In each, 0 is the default, or off.

Status nvmlDeviceGetComputeMode(Handle gpu, unsigned* mode) {
  return query(gpu, [&] { deref(mode) = 0; });
}
Status nvmlDeviceGetPersistenceMode(Handle gpu, unsigned* mode) {
  return nvmlDeviceGetComputeMode(gpu, mode);
}
Status nvmlDeviceGetDisplayActive(Handle gpu, unsigned* mode) { return nvmlDeviceGetComputeMode(gpu, mode); }
Status nvmlDeviceGetVirtualizationMode(Handle gpu, unsigned* mode) {
  return nvmlDeviceGetComputeMode(gpu, mode);
}
Status nvmlDeviceGetMultiGpuBoard(Handle gpu, unsigned* mode) { return nvmlDeviceGetComputeMode(gpu, mode); }
Status nvmlDeviceIsMigDeviceHandle(Handle gpu, unsigned* mode) { return nvmlDeviceGetComputeMode(gpu, mode); }
Status nvmlDeviceGetMaxMigDeviceCount(Handle gpu, unsigned* count) {
  return nvmlDeviceGetComputeMode(gpu, count);
}

Status nvmlDeviceGetEccMode(Handle gpu, unsigned* current, unsigned* pending) {
  return query(gpu, [&] { deref(current) = deref(pending) = gpu->has_ecc ? 1 : 0; });
}

// What it holds.

Status nvmlDeviceGetMemoryInfo(Handle gpu, Memory* memory) {
  return query(gpu, [&] {
    const uint64_t used = memory_in_use(*gpu);
    deref(memory) = {gpu->memory_bytes, gpu->memory_bytes - used, used};
  });
}

Status nvmlDeviceGetMemoryInfo_v2(Handle gpu, Memory2* memory) {
  return query(gpu, [&] {
    require(deref(memory).version == kMemory2Version, Status::VersionMismatch);
    const uint64_t used = memory_in_use(*gpu);
    *memory = {kMemory2Version, gpu->memory_bytes, 0, gpu->memory_bytes - used, used};
  });
}

Status nvmlDeviceGetComputeRunningProcesses(Handle gpu, unsigned* count, Process* entries) {
  return list_processes(gpu, count, entries);
}
Status nvmlDeviceGetComputeRunningProcesses_v2(Handle gpu, unsigned* count, Process2* entries) {
  return list_processes(gpu, count, entries);
}
Status nvmlDeviceGetComputeRunningProcesses_v3(Handle gpu, unsigned* count, Process2* entries) {
  return list_processes(gpu, count, entries);
}

Status nvmlDeviceGetGraphicsRunningProcesses_v3(Handle gpu, unsigned* count, Process2* /*entries*/) {
  return query(gpu, [&] { deref(count) = 0; });
}

// Sensors and features that Heddle lacks. Callers expect a GPU to lack some, and go on.

Status nvmlDeviceGetBrand(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetCpuAffinity(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetCurrPcieLinkGeneration(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetCurrPcieLinkWidth(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetDecoderUtilization(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetEncoderUtilization(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetEnforcedPowerLimit(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetFanSpeed(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetGpuFabricInfoV(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetMigMode(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetNumaNodeId(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetNvLinkRemoteDeviceType(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetNvLinkRemotePciInfo_v2(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetNvLinkState(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetPerformanceState(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetPowerManagementLimit(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetPowerUsage(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetSerial(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetTemperature(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetTemperatureV(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetTotalEnergyConsumption(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetUtilizationRates(Handle gpu) { return unsupported(gpu); }
Status nvmlDeviceGetVbiosVersion(Handle gpu) { return unsupported(gpu); }

}  // extern "C"
#pragma GCC visibility pop

}  // namespace heddle::nvml
