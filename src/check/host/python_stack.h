// Where in its Python code a thread is, if the process has a CPython of version 3.10 or later.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "report/finding.h"

namespace heddle::check {

inline constexpr size_t kDeepestPythonStack = 32;

// Innermost first, each as a number that is no address. It waits for the interpreter's lock, which a thread
// that is calling CUDA may hold, so the caller must hold no lock of the driver's.
std::vector<uintptr_t> capture_python_stack();

// The line that such a number stands for.
std::optional<report::Frame> python_frame(uintptr_t number);

// An address in the interpreter's own code, or 0.
uintptr_t python_interpreter();

}  // namespace heddle::check
