// A kernel in one context, with the attributes that the program has given it there.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/geometry.h"
#include "device/spec.h"
#include "driver/object.h"
#include "jit/program.h"
#include "ptx/module.h"

namespace heddle::driver {

class Function final : public Object {
 public:
  struct Settings {
    int max_dynamic_shared_bytes = 0;
    int shared_carveout = CU_SHAREDMEM_CARVEOUT_DEFAULT;
    device::Dim3 required_cluster{0, 0, 0};
    int allows_nonportable_cluster = 0;
    int cluster_policy = CU_CLUSTER_SCHEDULING_POLICY_DEFAULT;
    CUfunc_cache cache_config = CU_FUNC_CACHE_PREFER_NONE;
  };

  // What the deprecated calls set, one by one, for cuLaunchGrid.
  struct Staged {
    device::Dim3 block;
    unsigned dynamic_shared_bytes = 0;
    size_t argument_bytes = 0;
    std::vector<std::byte> arguments;
  };

  Function(Context& context, CUmodule module, std::shared_ptr<jit::Program> program, uint32_t index);

  [[nodiscard]] Context& context() const { return *owner(); }
  [[nodiscard]] const device::Spec& spec() const;
  [[nodiscard]] CUmodule module() const { return module_; }
  [[nodiscard]] const ptx::Function& code() const { return program_->module().functions[index_]; }
  [[nodiscard]] const ptx::ParameterLayout& parameters() const { return parameters_; }
  [[nodiscard]] const jit::Resources& resources() const { return resources_; }
  // The largest block that its registers and launch bounds allow.
  [[nodiscard]] unsigned max_threads() const { return max_threads_; }

  [[nodiscard]] Settings settings() const;
  [[nodiscard]] int attribute(CUfunction_attribute which) const;
  void set_attribute(CUfunction_attribute which, int value);
  void set_cache_config(CUfunc_cache config);

  auto with_staged(const auto& use) {
    const std::lock_guard lock(mutex_);
    return use(staged_);
  }

  [[nodiscard]] std::shared_ptr<device::Kernel> compile(device::Dim3 block, bool clustered) const;

 private:
  CUmodule module_;
  std::shared_ptr<jit::Program> program_;
  uint32_t index_;
  ptx::ParameterLayout parameters_;
  jit::Resources resources_;
  unsigned max_threads_;
  mutable std::mutex mutex_;
  Settings settings_;
  Staged staged_;
};

inline device::Dim3 to_dim3(const ptx::Extent& extent) { return {extent[0], extent[1], extent[2]}; }

// The most threads that the kernel's own directives allow in a block.
std::optional<uint64_t> declared_threads(const ptx::Function& kernel);

}  // namespace heddle::driver
