#include "driver/module/function.h"

#include <fmt/core.h>

#include <algorithm>

#include "driver/context.h"
#include "driver/module/module.h"
#include "driver/observer.h"
#include "driver/pace.h"
#include "jit/pauses.h"
#include "support/demangle.h"

namespace heddle::driver {
namespace {

// Registers are given to a thread in eights, and to a block four warps at a time.
constexpr unsigned kRegisterUnit = 8;
constexpr unsigned kThreadUnit = 4 * device::kWarpSize;

// ptxas spills rather than break a kernel's launch bounds.
uint32_t register_budget(const ptx::Function& kernel, const device::Spec& spec) {
  uint64_t budget = kernel.directives.max_registers.value_or(255);
  if (const auto threads = declared_threads(kernel)) {
    const uint64_t resident = *threads * std::max(kernel.directives.min_blocks_per_sm.value_or(1), 1U);
    const uint64_t share =
        spec.registers_per_sm / device::align_up(std::max<uint64_t>(resident, 1), kThreadUnit);
    budget = std::min(budget, share / kRegisterUnit * kRegisterUnit);
  }
  return std::max<uint64_t>(budget, kRegisterUnit);
}

unsigned largest_block(const ptx::Function& kernel, uint32_t registers, const device::Spec& spec) {
  const uint64_t by_registers = spec.registers_per_block /
                                device::align_up(std::max(registers, 1U), kRegisterUnit) / kThreadUnit *
                                kThreadUnit;
  const uint64_t most = std::min<uint64_t>(spec.max_threads_per_block, by_registers);
  const auto& bound = kernel.directives.max_threads;
  return bound ? std::min(most, to_dim3(*bound).volume()) : most;
}

}  // namespace

std::optional<uint64_t> declared_threads(const ptx::Function& kernel) {
  const ptx::LaunchDirectives& directives = kernel.directives;
  const auto& extent = directives.required_threads ? directives.required_threads : directives.max_threads;
  return extent ? std::optional(to_dim3(*extent).volume()) : std::nullopt;
}

Function::Function(Context& context, CUmodule module, std::shared_ptr<jit::Program> program, uint32_t index)
    : Object(&context),
      module_(module),
      program_(std::move(program)),
      index_(index),
      parameters_(ptx::parameter_layout(program_->module(), code())),
      resources_(program_->resources(index)) {
  if (resources_.static_shared_bytes > spec().shared_bytes_per_block_optin) {
    throw Refusal(CUDA_ERROR_INVALID_PTX,
                  fmt::format("{} declares {} bytes of shared memory, which is more than the {} has.",
                              demangle(code().name), resources_.static_shared_bytes, spec().name));
  }
  resources_.registers = std::min(resources_.registers, register_budget(code(), spec()));
  max_threads_ = largest_block(code(), resources_.registers, spec());
  settings_.max_dynamic_shared_bytes =
      std::max(0, static_cast<int>(spec().shared_bytes_per_block - resources_.static_shared_bytes));
  if (const auto& cluster = code().directives.required_cluster)
    settings_.required_cluster = to_dim3(*cluster);
}

const device::Spec& Function::spec() const { return context().gpu().spec(); }

std::shared_ptr<device::Kernel> Function::compile(device::Dim3 block, bool clustered) const {
  jit::Instrumenter* instrumenter = observer != nullptr ? observer->instrumenter() : nullptr;
  if (instrumenter == nullptr && pace() != nullptr) instrumenter = &jit::pausing_instrumenter();
  return program_->kernel(index_, block, clustered, instrumenter);
}

Function::Settings Function::settings() const {
  const std::lock_guard lock(mutex_);
  return settings_;
}

int Function::attribute(CUfunction_attribute which) const {
  const Settings set = settings();
  const ptx::Module& module = program_->module();
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return static_cast<int>(max_threads_);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(resources_.static_shared_bytes);
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return static_cast<int>(constant_bytes(module));
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(resources_.local_bytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return static_cast<int>(resources_.registers);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return static_cast<int>(module.units[code().unit].target);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return static_cast<int>(spec().architecture());
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: return 0;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return set.max_dynamic_shared_bytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return set.shared_carveout;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: return code().directives.explicit_cluster ? 1 : 0;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: return static_cast<int>(set.required_cluster.x);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: return static_cast<int>(set.required_cluster.y);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: return static_cast<int>(set.required_cluster.z);
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: return set.allows_nonportable_cluster;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: return set.cluster_policy;
    default: refuse();
  }
}

void Function::set_attribute(CUfunction_attribute which, int value) {
  const auto within = [&](int least, int most) {
    require(value >= least && value <= most);
    return value;
  };
  const auto set_dimension = [&](uint32_t& dimension) {
    require(!code().directives.required_cluster || dimension == static_cast<uint32_t>(value));
    dimension = within(0, INT32_MAX);
  };
  const std::lock_guard lock(mutex_);
  switch (which) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      settings_.max_dynamic_shared_bytes =
          within(0, static_cast<int>(spec().shared_bytes_per_block_optin - resources_.static_shared_bytes));
      break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      settings_.shared_carveout = within(-1, 100);
      break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH: set_dimension(settings_.required_cluster.x); break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT: set_dimension(settings_.required_cluster.y); break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH: set_dimension(settings_.required_cluster.z); break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
      settings_.allows_nonportable_cluster = value;
      break;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
      settings_.cluster_policy = within(0, CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
      break;
    default: refuse();
  }
}

void Function::set_cache_config(CUfunc_cache config) {
  require(static_cast<unsigned>(config) <= CU_FUNC_CACHE_PREFER_EQUAL);
  const std::lock_guard lock(mutex_);
  settings_.cache_config = config;
}

}  // namespace heddle::driver
