// Instruments a function for the model: a probe at the start of each span, one at each site of accesses, and
// a pause wherever a warp must not run ahead.
#pragma once

#include <mutex>
#include <vector>

#include "jit/instrumenter.h"
#include "profile/model/machine/loops.h"

namespace heddle::profile::model {

// The one instrumenter. Its kernels run only under a Recorder.
jit::Instrumenter& instrumenter();

class ProbedFunction final : public jit::Probes {
 public:
  ProbedFunction(ptx::Function& function, const jit::Setting& setting);

  void run(uint32_t index, const jit::Call& call, const jit::Operation& operation) override;

  [[nodiscard]] const Analysis& analysis() const { return analysis_; }
  // Assembled at the first call: a program belongs to one device.
  [[nodiscard]] const Code& code(unsigned registers, const device::Timing& timing) const;

 private:
  struct Hook {
    enum class Kind : uint8_t {
      None,
      Enter,
      Pause,
      PauseIfAhead,
      Probed,
      Intercepted,
      Clock,
      Asynchronous,
      Gate
    };

    Kind kind = Kind::None;
    uint32_t argument = 0;  // a span, a site, a special register or a loop
  };

  void add(std::vector<ptx::Instruction>& body, ptx::Instruction instruction, Hook hook);
  void add_instruction(std::vector<ptx::Instruction>& body, uint32_t index, std::optional<uint32_t> site);

  void add_gate(std::vector<ptx::Instruction>& body, ptx::Function& function, const Span& span);
  void pass_gate(const CountedLoop& loop, const jit::Call& call) const;

  Analysis analysis_;
  std::vector<CountedLoop> gated_loops_;
  std::vector<Hook> hooks_;  // by instruction of the instrumented body
  mutable std::once_flag assembled_;
  mutable Code code_;
};

}  // namespace heddle::profile::model
