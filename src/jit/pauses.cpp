#include "jit/pauses.h"

#include "device/shuffle.h"
#include "device/split.h"
#include "jit/instrumenter.h"

namespace heddle::jit {
namespace {

using ptx::Opcode;

// What a loop polls with is left out: the loop yields anyway, and must be seen to do nothing else.
bool may_race(const ptx::Instruction& instruction) {
  const ptx::Space space = instruction.space();
  if (space != ptx::Space::Generic && space != ptx::Space::Global && space != ptx::Space::Shared)
    return false;
  switch (instruction.opcode) {
    case Opcode::St:
    case Opcode::Red: return true;
    case Opcode::Ld: return !is_strong_access(instruction);
    case Opcode::Atom: return !instruction.has_any({ptx::Modifier::Cas, ptx::Modifier::Exch});
    default: return false;
  }
}

class Pauses final : public Probes {
 public:
  void run(uint32_t /*index*/, const Call& call, const Operation& operation) override {
    operation.run(call);
    if (call.instruction.opcode == Opcode::SuspendingProbe) call.split.is_pausing = device::should_pause();
  }
};

class Pauser final : public Instrumenter {
 public:
  std::unique_ptr<Probes> instrument(ptx::Function& function, const Setting& /*setting*/) override {
    std::vector<ptx::Instruction> body;
    std::vector<uint32_t> starts;
    for (ptx::Instruction& instruction : function.body) {
      starts.push_back(body.size());
      if (may_race(instruction)) body.push_back(make_probe(instruction, {}, true));
      body.push_back(std::move(instruction));
    }
    replace_body(function, std::move(body), starts);
    return std::make_unique<Pauses>();
  }
};

}  // namespace

Instrumenter& pausing_instrumenter() {
  static auto* const instance = new Pauser;
  return *instance;
}

}  // namespace heddle::jit
