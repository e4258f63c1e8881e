// What the checker must know of kernels that GCC compiles from OpenMP. Each OpenMP thread is a whole warp,
// whose lanes all repeat its work, and the runtime library shares its own data by rules of its own.
#pragma once

#include <span>
#include <string_view>

#include "jit/analysis/layout.h"
#include "report/finding.h"

namespace heddle::check {

bool uses_openmp_runtime(const ptx::Module& module, const jit::KernelLayout& layout);

// The runtime's flags and locks are plain loads and stores beside fences, which stand for strong ones.
bool is_of_openmp_runtime(std::string_view function);

// Whether a call stack of such a kernel ends in the runtime, or in what that calls for itself.
bool is_in_openmp_runtime(std::span<const report::Frame> frames);

}  // namespace heddle::check
