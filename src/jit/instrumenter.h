// Instrumentation is a pass from PTX to PTX, so an observed kernel goes through the same lowering as any
// other. The pass may add registers and instructions, among them probes: operations that do nothing but
// hand their values to the observer.
#pragma once

#include <memory>
#include <vector>

#include "jit/analysis/layout.h"
#include "jit/ops/operation.h"
#include "ptx/module.h"

namespace heddle::jit {

// What runs the probes of one function. It lives as long as the function's routine.
class Probes {
 public:
  virtual ~Probes() = default;

  // Takes the place of operation.run(call), for probes and for all other operations too. `index` is the
  // instruction's place in the instrumented body. A probe's own `run` does nothing.
  virtual void run(uint32_t index, const Call& call, const Operation& operation) = 0;
};

// Where a function stands in its kernel. All of it outlives the Probes.
struct Setting {
  const ptx::Module& module;
  const KernelLayout& kernel;
  const LocalLayout& locals;
  device::Dim3 block;
};

// It outlives every program, and may be called by several threads at once.
class Instrumenter {
 public:
  virtual ~Instrumenter() = default;

  // The function has been through rewrite(), and stays where it is afterwards.
  virtual std::unique_ptr<Probes> instrument(ptx::Function& function, const Setting& setting) = 0;
};

// A probe with one operand for each value. Those that are destinations are for the observer to write. One
// that `may_suspend` ends its basic block, and the observer may then call Split::wait_for_change.
ptx::Instruction make_probe(const ptx::Instruction& at, std::vector<ptx::Value> values,
                            bool may_suspend = false);
// Makes one of a probe's operands an address: 64 bits wide, with its offset added.
inline void mark_as_address(ptx::Instruction& probe, size_t operand) {
  probe.operands[operand].is_address = true;
}

// Gives the function a new body. `starts` has, for each old instruction, where its replacement begins; the
// labels of `body` still name old instructions.
void replace_body(ptx::Function& function, std::vector<ptx::Instruction> body,
                  const std::vector<uint32_t>& starts);

// The same kernel for the same shape of block, with other instrumentation or none. It may compile.
std::shared_ptr<device::Kernel> variant_of(const device::Kernel& kernel, Instrumenter* instrumenter);

}  // namespace heddle::jit
