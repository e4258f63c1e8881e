#include "driver/gpu.h"

#include <bit>
#include <utility>

#include "driver/context.h"
#include "driver/platform.h"
#include "support/gpu_identity.h"

namespace heddle::driver {

CUuuid gpu_uuid(unsigned slot) { return std::bit_cast<CUuuid>(uuid_of_slot(slot)); }

Gpu::Gpu(const device::Spec& spec, int ordinal, unsigned slot)
    : spec_(spec),
      ordinal_(ordinal),
      slot_(slot),
      free_bytes_(spec.memory_bytes),
      arena_(Side::Device, this, {{this, CU_MEM_ACCESS_FLAGS_PROT_READWRITE}}),
      pools_(this) {}

int Gpu::attribute(CUdevice_attribute which) const {
  require(which > 0 && which < CU_DEVICE_ATTRIBUTE_MAX);
  if (which == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) return static_cast<int>(pci_bus_of_slot(slot_));
  const auto found = spec_.attributes.find(which);
  return found == spec_.attributes.end() ? 0 : found->second;
}

bool Gpu::charge(uint64_t size) {
  uint64_t left = free_bytes_;
  while (size <= left) {
    if (free_bytes_.compare_exchange_weak(left, left - size)) return true;
  }
  return false;
}

void Gpu::set_access(Address start, uint64_t size, CUmemAccess_flags access) {
  pages_.unmap(start, size);
  if (access == CU_MEM_ACCESS_FLAGS_PROT_NONE) return;
  pages_.map(start, size, platform().addresses.bytes(start),
             access == CU_MEM_ACCESS_FLAGS_PROT_READ ? device::Access::Read : device::Access::Write);
}

void Gpu::count_peer(Gpu& peer, int change) {
  if (&peer == this) return;
  const std::lock_guard lock(peer_mutex_);
  const int count = peers_[&peer] += change;
  arena_.set_access(peer, count > 0 ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : CU_MEM_ACCESS_FLAGS_PROT_NONE);
}

Context& Gpu::primary() {
  const std::lock_guard lock(primary_mutex_);
  if (primary_ == nullptr) primary_ = &platform().add_context(*this, true);
  return *primary_;
}

Context& Gpu::retain_primary() {
  const std::lock_guard lock(primary_mutex_);
  if (!primary().is_active()) primary_->activate();
  ++primary_references_;
  return *primary_;
}

void Gpu::release_primary() {
  const std::lock_guard lock(primary_mutex_);
  require(primary_references_ != 0, CUDA_ERROR_INVALID_CONTEXT);
  if (--primary_references_ != 0) return;
  runtime_retains_primary_ = false;
  reset_primary();
}

Context& Gpu::primary_for_runtime() {
  const std::lock_guard lock(primary_mutex_);
  retain_primary();
  primary_->flags |= CU_CTX_MAP_HOST;
  if (std::exchange(runtime_retains_primary_, true)) --primary_references_;
  return *primary_;
}

void Gpu::reset_primary() {
  const std::lock_guard lock(primary_mutex_);
  if (primary().is_active()) primary_->deactivate();
}

}  // namespace heddle::driver
