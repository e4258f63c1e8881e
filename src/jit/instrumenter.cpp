#include "jit/instrumenter.h"

#include "jit/analysis/rewrite.h"
#include "jit/kernel.h"
#include "jit/ops/families.h"

namespace heddle::jit {

ptx::Instruction make_probe(const ptx::Instruction& at, std::vector<ptx::Value> values, bool may_suspend) {
  static const auto* const mnemonic = new ptx::Mnemonic{.text = "probe"};
  ptx::Instruction probe{.opcode = may_suspend ? ptx::Opcode::SuspendingProbe : ptx::Opcode::Probe,
                         .mnemonic = mnemonic,
                         .line = at.line,
                         .location = at.location};
  set_operands(probe, std::move(values));
  return probe;
}

std::optional<Operation> find_probe_operation(const ptx::Instruction& instruction) {
  switch (instruction.opcode) {
    case ptx::Opcode::Probe: return Operation{[](const Call&) {}, Effect::Acts};
    case ptx::Opcode::SuspendingProbe: return Operation{[](const Call&) {}, Effect::Suspends};
    default: return std::nullopt;
  }
}

void replace_body(ptx::Function& function, std::vector<ptx::Instruction> body,
                  const std::vector<uint32_t>& starts) {
  for (ptx::Instruction& instruction : body) {
    for (ptx::Value& value : instruction.values) {
      if (value.kind == ptx::ValueKind::Label) value.index = starts[value.index];
    }
  }
  function.body = std::move(body);
}

std::shared_ptr<device::Kernel> variant_of(const device::Kernel& kernel, Instrumenter* instrumenter) {
  const auto& compiled = static_cast<const CompiledKernel&>(kernel);
  return compiled.program.kernel(compiled.layout.functions[0], compiled.block, compiled.clustered,
                                 instrumenter);
}

}  // namespace heddle::jit
