// Emits a whole function as one routine.
#pragma once

#include <string>

#include "jit/analysis/plan.h"

namespace llvm {
class Module;
}

namespace heddle::jit {

void emit_routine(const Plan& plan, llvm::Module& module, const std::string& name);

}  // namespace heddle::jit
