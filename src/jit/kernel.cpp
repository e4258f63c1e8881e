#include "jit/kernel.h"

#include <fmt/core.h>

#include "device/split.h"
#include "jit/analysis/rewrite.h"
#include "jit/analysis/warp_order.h"
#include "ptx/missing.h"
#include "support/demangle.h"
#include "support/diagnostics.h"
#include "support/hash.h"

namespace heddle::jit {
namespace {

void require_all_features(const ptx::Module& module, const ptx::Function& function,
                          const std::string& kernel) {
  const std::vector<std::string> missing = ptx::missing_features(module, function);
  if (missing.empty()) return;
  throw Unsupported(
      fmt::format("cannot run {}: {}{}", demangle(kernel), missing[0],
                  missing.size() > 1 ? "\n  `heddle doctor PROGRAM` lists all that is missing" : ""));
}

// Of all that instrumentation may change.
std::string hash_of(const ptx::Function& function) {
  std::string text;
  const auto add = [&](const ptx::Value& value) {
    text += fmt::format(" {} {} {} {} {} {}", static_cast<int>(value.kind), static_cast<int>(value.type),
                        value.is_destination, value.negated, value.index, value.bits);
  };
  for (const ptx::Type type : function.registers) text += ptx::info(type).spelling;
  for (const ptx::Instruction& instruction : function.body) {
    text += fmt::format("\n{} {}", static_cast<int>(instruction.opcode), instruction.mnemonic->text);
    if (instruction.guard) add(*instruction.guard);
    for (const ptx::Operand& operand : instruction.operands) text += operand.is_address ? 'm' : 'a';
    std::ranges::for_each(instruction.values, add);
  }
  return content_hash(text);
}

}  // namespace

CompiledRoutine::CompiledRoutine(CompiledKernel& owner, uint32_t index)
    : kernel(owner),
      function(rewrite(owner.program.module(), owner.program.module().functions[index])),
      locals(lay_out_locals(owner.program.module(), function)) {
  const ptx::Module& module = kernel.program.module();
  const KernelLayout& layout = kernel.layout;
  const device::Dim3 block = kernel.block;
  identity_ = fmt::format("module {} kernel {} function {} block {} {} {} clustered {} shared from {}",
                          module.hash, layout.functions[0], index, block.x, block.y, block.z,
                          kernel.clustered, layout.dynamic_shared_start - layout.static_shared_bytes);
  if (kernel.instrumenter != nullptr) {
    probes = kernel.instrumenter->instrument(function, {module, layout, locals, block});
    identity_ += " instrumented " + hash_of(function);
  }
  for (const ptx::Instruction& instruction : function.body)
    operations.push_back(find_operation(instruction).value_or(Operation{}));

  native_ = compile(subject(), identity_, kernel.tier_for(identity_));
  code = native_.code;
  frame = native_.frame();
  local_bytes = locals.size;
  stack_bytes = locals.stack_bytes;
}

void CompiledRoutine::optimize() {
  if (native_.tier == Tier::Draft) code = compile(subject(), identity_, Tier::Final).code;
}

Subject CompiledRoutine::subject() const {
  return {kernel.program.module(),       function, kernel.layout, locals, kernel.block, kernel.clustered,
          kernel.instrumenter != nullptr};
}

std::string CompiledRoutine::describe_place(uint32_t instruction) const {
  return kernel.program.module().describe_place(function, function.body[instruction]);
}

const CompiledRoutine& CompiledRoutine::of(const device::Split& split) {
  return static_cast<const CompiledRoutine&>(*split.top().routine);
}

CompiledKernel::CompiledKernel(Program& owner, const KernelLayout& whole, device::Dim3 shape,
                               bool has_clusters, Instrumenter* observer)
    : program(owner),
      layout(whole),
      block(shape),
      clustered(has_clusters),
      instrumenter(observer),
      // Instrumented kernels run under schedulers that keep no time.
      optimizing_(observer != nullptr ? Optimizing::Always : chosen_optimizing()),
      by_function_(owner.module().functions.size()) {
  const ptx::Module& module = program.module();
  const uint32_t index = layout.functions[0];
  name = module.functions[index].name;
  for (const uint32_t function : layout.functions)
    require_all_features(module, module.functions[function], name);
  symbols = program.symbols().data();
  dynamic_shared_start = layout.dynamic_shared_start;
  static_stack_bytes = layout.stack_bytes;
  may_wait_for_other_blocks = layout.reach[index] == Reach::Grid;
  const CompiledRoutine& own = routine(index);
  entry = &own;
  runs_convoys = jit::runs_convoys(own.subject());
  leaves_no_state = std::ranges::none_of(own.operations, &Operation::leaves_state);
}

const CompiledRoutine& CompiledKernel::routine(uint32_t function) {
  if (const CompiledRoutine* known = by_function_[function].load(std::memory_order_acquire)) return *known;
  const auto start = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  if (by_function_[function] == nullptr) {
    const auto& made = routines_.emplace_back(std::make_unique<CompiledRoutine>(*this, function));
    nanoseconds_to_heat_ += std::ssize(made->function.body) * kDraftNanosecondsPerInstruction;
    by_function_[function] = made.get();
  }
  // The worker that called the function will count this as time spent running.
  if (entry != nullptr)
    nanoseconds_to_heat_ += std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  return *by_function_[function];
}

Tier CompiledKernel::tier_for(const std::string& identity) const {
  const Optimizing when = optimizing_;
  return when == Optimizing::Always || (when == Optimizing::WhenHot && is_cached(identity)) ? Tier::Final
                                                                                            : Tier::Draft;
}

// The other workers go on with the drafts meanwhile.
void CompiledKernel::note_time(std::chrono::nanoseconds spent) {
  if (optimizing_ != Optimizing::WhenHot) return;
  const int64_t left = nanoseconds_to_heat_ -= spent.count();
  if (left > 0 || optimizing_.exchange(Optimizing::Always) != Optimizing::WhenHot) return;
  const std::lock_guard lock(mutex_);
  try {
    for (const auto& each : routines_) each->optimize();
  } catch (const Error& error) {
    print_diagnostic(fmt::format("{} goes on unoptimised: {}", demangle(name), error.what()));
  }
}

}  // namespace heddle::jit
