// What `heddle run`, and every command like it, is asked to run: source files or a command, and the
// machine to run it on.
#pragma once

#include <functional>
#include <string_view>

#include "cli/process.h"
#include "device/machine.h"

namespace heddle::cli {

struct Target {
  Words nvcc_flags;
  Words inputs;  // files to compile; with none, the first of `arguments` names the program
  Words arguments;

  [[nodiscard]] bool empty() const { return inputs.empty() && arguments.empty(); }
};

// How many words after it an option of Heddle's takes, or nothing if it is not one.
using OptionArity = std::function<std::optional<size_t>(const std::string& name)>;

// Divides the words after a command's name: Heddle's own options are added to `options`, and the rest
// is returned. Throws Error for an option that is nobody's.
Target split_command_line(const Words& words, const OptionArity& arity, Words& options);

// Checks the settings, and sets this process's environment so that all it starts runs on that machine.
device::Machine enter_machine(const device::MachineSettings& settings);

// Compiles the target, or finds its program.
Command resolve(const Target& target, const device::Machine& machine);

// The same, but throws Error, with the remedy, for a program that cannot work on Heddle.
Command prepare(const Target& target, const device::Machine& machine);

// Has every process that starts from now on load one of Heddle's libraries.
void preload(const char* library);

}  // namespace heddle::cli
