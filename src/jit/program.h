// A PTX module made runnable: each kernel is compiled at its first launch, or found in the disk cache.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/geometry.h"
#include "device/launch.h"
#include "device/spec.h"
#include "ptx/module.h"

namespace heddle::jit {

class Instrumenter;

// What a kernel needs, with all the functions that it can call.
struct Resources {
  uint32_t static_shared_bytes = 0;
  uint32_t local_bytes = 0;  // for each thread
  uint32_t registers = 0;    // what ptxas allocated, or else an estimate
  bool uses_heap = false;
  bool calls_runtime = false;
  bool launches_graphs = false;
  bool is_parent = false;  // it calls the runtime for more than graphs: dynamic parallelism
};

// All of it is thread-safe. A kernel keeps its program alive.
class Program : public std::enable_shared_from_this<Program> {
 public:
  // `addresses` has an entry for each of module->variables; those in global and constant memory count.
  Program(std::shared_ptr<const ptx::Module> module, std::vector<device::Address> addresses,
          const device::Spec& spec);
  ~Program();

  [[nodiscard]] const ptx::Module& module() const;

  // Writes a variable's initial value, relocations included, over `bytes`, which are zero.
  void initialize(uint32_t variable, std::span<std::byte> bytes) const;

  // What a pointer to the function holds in device code. It is unique in the process.
  [[nodiscard]] device::Address function_address(uint32_t function) const;
  [[nodiscard]] std::optional<uint32_t> function_at(device::Address address) const;
  // The address of each variable, and then of each function.
  [[nodiscard]] std::span<const device::Address> symbols() const;
  // Whether the address is within one of the module's constant variables.
  [[nodiscard]] bool is_constant(device::Address address) const;

  Resources resources(uint32_t kernel);

  // Throws Unsupported, naming the instruction or function and its line, if the kernel needs one that
  // Heddle lacks. `clustered` is for launches with more than one block in a cluster.
  std::shared_ptr<device::Kernel> kernel(uint32_t kernel, device::Dim3 block, bool clustered,
                                         Instrumenter* instrumenter = nullptr);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace heddle::jit
