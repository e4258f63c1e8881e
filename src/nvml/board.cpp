#include "nvml/board.h"

#include <cuda.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "device/machine.h"
#include "support/gpu_identity.h"

namespace heddle::nvml {
namespace {

unsigned attribute(const device::Spec& spec, CUdevice_attribute which) {
  const auto found = spec.attributes.find(which);
  return found == spec.attributes.end() ? 0 : found->second;
}

Generation generation_of(unsigned architecture) {
  if (architecture >= 100) return {10, "Blackwell"};
  if (architecture >= 90) return {9, "Hopper"};
  if (architecture >= 89) return {8, "Ada Lovelace"};
  if (architecture >= 80) return {7, "Ampere"};
  if (architecture >= 75) return {6, "Turing"};
  if (architecture >= 70) return {5, "Volta"};
  return {0xffffffff, "Unknown"};
}

}  // namespace

int cuda_version() { return CUDA_VERSION; }

std::string cuda_version_text() {
  return fmt::format("{}.{}", CUDA_VERSION / 1000, CUDA_VERSION % 1000 / 10);
}

Board::Board(const device::Spec& spec, unsigned slot)
    : index(slot),
      name(spec.name),
      uuid(uuid_text_of_slot(slot)),
      major(spec.major),
      minor(spec.minor),
      generation(generation_of(spec.architecture())),
      memory_bytes(spec.memory_bytes),
      memory_bus_bits(attribute(spec, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)),
      sm_mhz(spec.clock_khz / 1000),
      memory_mhz(attribute(spec, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) / 1000),
      has_ecc(attribute(spec, CU_DEVICE_ATTRIBUTE_ECC_ENABLED) != 0),
      bus(pci_bus_of_slot(slot)),
      bus_id(fmt::format("00000000:{:02X}:00.0", bus)),
      pci_device_id(attribute(spec, CU_DEVICE_ATTRIBUTE_GPU_PCI_DEVICE_ID)),
      pci_subsystem_id(attribute(spec, CU_DEVICE_ATTRIBUTE_GPU_PCI_SUBSYSTEM_ID)) {}

std::vector<Board> boards_from_environment() {
  const device::Machine machine = device::machine_from_environment();
  std::vector<Board> boards;
  for (unsigned slot = 0; slot < machine.gpus; ++slot) boards.emplace_back(machine.spec, slot);
  return boards;
}

const Board* find_by_bus_id(std::span<const Board> boards, const std::string& id) {
  const std::string full = std::ranges::count(id, ':') == 1 ? "0:" + id : id;
  unsigned domain = 0;
  unsigned bus = 0;
  unsigned number = 0;
  unsigned function = 0;
  if (std::sscanf(full.c_str(), "%8x:%8x:%8x.%8x", &domain, &bus, &number, &function) < 3) return nullptr;
  const auto found = std::ranges::find(boards, bus, &Board::bus);
  return found != boards.end() && (domain | number | function) == 0 ? &*found : nullptr;
}

const Board* find_by_uuid(std::span<const Board> boards, std::string_view uuid) {
  const auto found = std::ranges::find(boards, uuid, &Board::uuid);
  return found != boards.end() ? &*found : nullptr;
}

}  // namespace heddle::nvml
