// A kernel for one shape of block, with the routines of the functions that it has called so far.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "jit/analysis/layout.h"
#include "jit/compile.h"
#include "jit/instrumenter.h"
#include "jit/ops/operation.h"
#include "jit/program.h"

namespace heddle::jit {

class CompiledKernel;

class CompiledRoutine final : public device::Routine {
 public:
  CompiledRoutine(CompiledKernel& owner, uint32_t index);

  [[nodiscard]] std::span<const uint32_t> live_scalars(uint32_t resume_point) const override {
    return native_.live_scalars(resume_point);
  }
  [[nodiscard]] std::string describe_place(uint32_t instruction) const override;

  [[nodiscard]] Subject subject() const;
  // Puts the final code in the place of a draft.
  void optimize();

  // The routine that a split is running.
  static const CompiledRoutine& of(const device::Split& split);

  void run(uint32_t index, const Call& call) const {
    if (probes != nullptr) return probes->run(index, call, operations[index]);
    operations[index].run(call);
  }

  CompiledKernel& kernel;
  ptx::Function function;  // rewritten, and perhaps instrumented
  const LocalLayout locals;
  std::vector<Operation> operations;  // by instruction
  std::unique_ptr<Probes> probes;     // if it is instrumented

 private:
  std::string identity_;
  NativeRoutine native_;  // the first
};

class CompiledKernel final : public device::Kernel {
 public:
  CompiledKernel(Program& owner, const KernelLayout& whole, device::Dim3 shape, bool has_clusters,
                 Instrumenter* observer);

  // Compiles the function at its first call. It is one of layout.functions.
  const CompiledRoutine& routine(uint32_t function);

  void note_time(std::chrono::nanoseconds spent) override;
  // For a routine that is about to be compiled.
  [[nodiscard]] Tier tier_for(const std::string& identity) const;

  Program& program;
  const KernelLayout& layout;
  const device::Dim3 block;
  const bool clustered;
  Instrumenter* const instrumenter;

 private:
  std::atomic<Optimizing> optimizing_;
  std::atomic<int64_t> nanoseconds_to_heat_ = kDraftNanoseconds;
  std::mutex mutex_;
  std::vector<std::unique_ptr<CompiledRoutine>> routines_;
  std::vector<std::atomic<const CompiledRoutine*>> by_function_;
};

}  // namespace heddle::jit
