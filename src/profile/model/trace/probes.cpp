#include "profile/model/trace/probes.h"

#include "device/block.h"
#include "jit/analysis/rewrite.h"
#include "profile/model/machine/assemble.h"
#include "profile/model/trace/async_events.h"
#include "ptx/special_register.h"

namespace heddle::profile::model {
namespace {

using ptx::Instruction;
using ptx::Opcode;

class ModelInstrumenter final : public jit::Instrumenter {
 public:
  std::unique_ptr<jit::Probes> instrument(ptx::Function& function, const jit::Setting& setting) override {
    return std::make_unique<ProbedFunction>(function, setting);
  }
};

void write_clock(const jit::Call& call, ptx::SpecialRegister name, Cycle clock) {
  using enum ptx::SpecialRegister;
  constexpr double kNanosecondsPerMillisecond = 1e6;
  const double per_cycle = kNanosecondsPerMillisecond / call.warp.block().environment().spec.clock_khz;
  const uint64_t time =
      name >= GlobalTimer ? static_cast<uint64_t>(static_cast<double>(clock) * per_cycle) : clock;
  for (const unsigned lane : call.each_lane())
    call.operand(0).set(lane, name == ClockHi || name == GlobalTimerHi ? time >> 32 : time);
}

}  // namespace

jit::Instrumenter& instrumenter() {
  static auto* const only = new ModelInstrumenter;
  return *only;
}

ProbedFunction::ProbedFunction(ptx::Function& function, const jit::Setting& setting)
    : analysis_(function, setting.module, setting.kernel) {
  const Outline& outline = analysis_.outline;
  std::vector<std::optional<uint32_t>> site_at(function.body.size());
  for (uint32_t site = 0; site < analysis_.sites.sites.size(); ++site)
    site_at[analysis_.sites.sites[site].instruction] = site;

  std::vector<Instruction> body;
  std::vector<uint32_t> starts;
  for (uint32_t id = 0; id < outline.spans.size(); ++id) {
    const Span& span = outline.spans[id];
    for (uint32_t index = span.begin; index < span.end; ++index) {
      const Instruction& instruction = function.body[index];
      const Pause pause = outline.pauses[index];
      starts.push_back(body.size());
      if (pause == Pause::IfAhead)
        add(body, jit::make_probe(instruction, {}, true), {Hook::Kind::PauseIfAhead});
      if (pause == Pause::UntilDue) add(body, jit::make_probe(instruction, {}, true), {Hook::Kind::Pause});
      if (index == span.begin) add_gate(body, function, span);
      if (index == span.begin && !span.is_empty)
        add(body, jit::make_probe(instruction, {}), {Hook::Kind::Enter, id});
      if (pause == Pause::UntilIssued) add(body, jit::make_probe(instruction, {}, true), {Hook::Kind::Pause});
      add_instruction(body, index, site_at[index]);
    }
  }
  starts.push_back(body.size());
  jit::replace_body(function, std::move(body), starts);
}

void ProbedFunction::add(std::vector<Instruction>& body, Instruction instruction, Hook hook) {
  body.push_back(std::move(instruction));
  hooks_.push_back(hook);
}

// Where lanes leave an unrolled loop at different turns, those with too few left for the unrolled body wait
// for the others, and then run the rest. A gate at the loop's start sends the waiting lanes round without a
// turn.
void ProbedFunction::add_gate(std::vector<Instruction>& body, ptx::Function& function, const Span& span) {
  const std::optional<CountedLoop> loop = find_unrolled_loop(analysis_, span);
  Instruction branch = analysis_.function.body[span.end - 1];
  if (!loop || analysis_.registers.is_uniform(*branch.guard)) return;
  const Instruction& test = analysis_.function.body[loop->test];
  ptx::Value bound = test.values[loop->bound];
  if (const auto constant = analysis_.registers.constant(bound))
    bound = {.kind = ptx::ValueKind::Immediate, .type = bound.type, .bits = *constant};
  branch.guard = jit::new_register(function, ptx::Type::Pred);
  add(body, jit::make_probe(branch, {jit::written(*branch.guard), test.values[loop->counter], bound}),
      {Hook::Kind::Gate, static_cast<uint32_t>(gated_loops_.size())});
  add(body, branch, {});
  gated_loops_.push_back(*loop);
}

void ProbedFunction::pass_gate(const CountedLoop& loop, const jit::Call& call) const {
  Recorder::Round& round = Recorder::current().round;
  if (round.turns == 0 || round.loop != &loop || (round.lanes & call.lanes) == 0) {
    round = {&loop, 0, 0};
    for (const unsigned lane : call.each_lane()) {
      const unsigned turns =
          std::bit_floor(loop.turns_left(analysis_.function.body[loop.test], call.operand(1).bits(lane),
                                         call.operand(2).bits(lane), kUnrolling));
      if (turns > round.turns) round = {&loop, 0, turns};
      if (turns == round.turns) round.lanes |= device::lane_bit(lane);
    }
  }
  --round.turns;
  call.operand(0).set_mask(call.lanes, ~round.lanes);
}

// An operation is intercepted, and only inline code needs a probe. A reading of the clock stays, since it
// tells the compiler that a loop around it is waiting.
void ProbedFunction::add_instruction(std::vector<Instruction>& body, uint32_t index,
                                     std::optional<uint32_t> site) {
  const Instruction& instruction = analysis_.function.body[index];
  const auto add_probe = [&](const ptx::Value& value, bool is_address, Hook hook) {
    Instruction probe = jit::make_probe(instruction, {value});
    probe.guard = instruction.guard;
    if (is_address) jit::mark_as_address(probe, 0);
    add(body, std::move(probe), hook);
  };
  Hook hook{has_async_event(instruction) ? Hook::Kind::Asynchronous : Hook::Kind::None};
  if (site && jit::find_operation(instruction)) {
    hook = {Hook::Kind::Intercepted, *site};
  } else if (site) {
    const uint32_t operand = analysis_.sites.sites[*site].operand;
    add_probe(instruction.operand(operand)[0], instruction.operands[operand].is_address,
              {Hook::Kind::Probed, *site});
  }
  add(body, instruction, hook);
  if (reads_clock(instruction) && is_register(instruction.values[0]))
    add_probe(instruction.values[0], false, {Hook::Kind::Clock, instruction.values[1].index});
}

void ProbedFunction::run(uint32_t index, const jit::Call& call, const jit::Operation& operation) {
  const auto [kind, argument] = hooks_[index];
  if (kind == Hook::Kind::None) return operation.run(call);
  Recorder& recorder = Recorder::current();
  switch (kind) {
    case Hook::Kind::Enter: return recorder.enter(*this, argument, call.lanes);
    case Hook::Kind::Probed: return recorder.access(*this, analysis_.sites.sites[argument], call, 0);
    case Hook::Kind::Intercepted: {
      const Site& site = analysis_.sites.sites[argument];
      recorder.access(*this, site, call, site.operand);
      return operation.run(call);
    }
    case Hook::Kind::Clock:
      return write_clock(call, static_cast<ptx::SpecialRegister>(argument), recorder.clock());
    case Hook::Kind::Gate: return pass_gate(gated_loops_[argument], call);
    case Hook::Kind::Asynchronous: return run_and_note(call, operation, recorder);
    default: call.split.is_pausing = kind == Hook::Kind::Pause || recorder.is_ahead();
  }
}

const Code& ProbedFunction::code(unsigned registers, const device::Timing& timing) const {
  std::call_once(assembled_, [&] { code_ = assemble(analysis_, registers, timing); });
  return code_;
}

}  // namespace heddle::profile::model
