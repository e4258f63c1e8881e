// Where in the program's own code a thread is.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "report/finding.h"

namespace heddle::check {

// Return addresses, innermost first, without those in Heddle's libraries. Any of a Python stack follow them.
using CallStack = std::vector<uintptr_t>;

// A call from the same place as a recent one is recognised without unwinding.
CallStack capture_call_stack();

// For a signal handler. The first address is one past the start of the interrupted instruction.
CallStack capture_interrupted_stack(uintptr_t instruction);

// Until the next call of this, the thread's captured stacks end with these, from capture_python_stack.
void set_python_callers(std::span<const uintptr_t> callers);

// Each as an offset in its binary. An address that is in none, as generated code's is, is left out.
std::vector<report::Frame> frames_of(std::span<const uintptr_t> stack);

}  // namespace heddle::check
