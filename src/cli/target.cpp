#include "cli/target.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/binary.h"
#include "cli/compile.h"
#include "cli/installation.h"
#include "cli/preload/nvcc_hook.h"
#include "support/disk_cache.h"
#include "support/environment.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

// Paths are made absolute, since children change their folder.
void export_settings(const device::MachineSettings& settings) {
  if (settings.device) {
    const std::string& name = settings.device->value;
    set_variable(device::kDeviceVariable,
                 device::is_builtin_device(name) ? name : fs::absolute(name).string());
  }
  if (!settings.changes.empty()) {
    std::string list;
    for (const device::Setting& change : settings.changes) list += change.value + device::kChangeSeparator;
    list.pop_back();
    set_variable(device::kChangesVariable, list);
  }
  if (settings.memory) set_variable(device::kMemoryVariable, settings.memory->value);
  if (settings.gpus) set_variable(device::kGpusVariable, settings.gpus->value);
  if (settings.threads) set_variable(device::kThreadsVariable, settings.threads->value);
  if (settings.tensor_math) set_variable(device::kTensorMathVariable, settings.tensor_math->value);
  if (const fs::path cache = cache_directory(); !cache.empty())
    set_variable("HEDDLE_CACHE_DIR", fs::absolute(cache));
}

// LD_LIBRARY_PATH alone would lose to a program's DT_RPATH, and to a script that sets it anew.
void replace_cuda_libraries() {
  require_libraries();
  prepend_to_variable("LD_LIBRARY_PATH", library_folder());
  for (const char* library : kPreloadedLibraries) preload(library);
  prepend_to_variable("PATH", library_folder() / "bin");  // for nvidia-smi
  prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
}

// NVIDIA's PyPI packages lack the lib64 folder that nvcc looks in, and the names that a linker looks for.
void complete_toolkit_from_pip(const Toolkit& toolkit) {
  if (fs::exists(toolkit.libraries / "libcudart.so")) return;
  for (const char* variable : {"LIBRARY_PATH", "CMAKE_LIBRARY_PATH"}) {
    append_to_variable(variable, toolkit.libraries);
    append_to_variable(variable, library_folder() / "link");
  }
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (!environment_variable(variable)) set_variable(variable, toolkit.libraries.parent_path());
  }
}

void adapt_builds() {
  set_variable(kNvccAdapterVariable, own_program());
  append_to_variable("LIBRARY_PATH", library_folder());  // for -lcuda, which comes with a driver
  if (const std::optional<Toolkit> toolkit = find_toolkit()) {
    const std::optional<fs::path> in_path = find_program("nvcc");
    if (!in_path || !first_toolkit({&*in_path, 1})) prepend_to_variable("PATH", toolkit->nvcc.parent_path());
    append_to_variable("LD_LIBRARY_PATH", toolkit->libraries);  // for NVRTC
    complete_toolkit_from_pip(*toolkit);
  }
}

fs::path locate(const std::string& name) {
  if (const std::optional<fs::path> program = find_program(name)) return *program;
  if (name == "nvcc") require_toolkit();
  const std::string hint =
      fs::is_regular_file(name) ? fmt::format(". For the file in this folder, write ./{}", name) : "";
  throw CannotStart(fmt::format("{}: no such command in PATH{}", name, hint), kNotFound);
}

}  // namespace

// LD_PRELOAD cannot hold a path with a space, so there the name is left bare.
void preload(const char* library) {
  const fs::path folder = library_folder();
  append_to_variable("LD_PRELOAD",
                     (folder.string().find(' ') == std::string::npos ? folder : fs::path()) / library);
}

Target split_command_line(const Words& words, const OptionArity& arity, Words& options) {
  Target target;
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    const size_t equals = word->find('=');
    if (const std::optional<size_t> values = arity(word->substr(0, equals))) {
      options.push_back(*word);
      if (*values > 0 && equals == std::string::npos && word + 1 != words.end()) options.push_back(*++word);
    } else if (word->starts_with('-') || (!target.nvcc_flags.empty() && !is_compiler_input(*word))) {
      target.nvcc_flags.push_back(*word);
    } else {
      break;
    }
  }
  const auto skip_separator = [&] { word += word != words.end() && *word == "--" ? 1 : 0; };
  skip_separator();
  while (word != words.end() && is_compiler_input(*word)) target.inputs.push_back(*word++);
  if (!target.inputs.empty()) skip_separator();
  target.arguments.assign(word, words.end());
  if (target.inputs.empty() && !target.nvcc_flags.empty()) {
    throw Error(
        fmt::format("{} is not an option of Heddle's (see --help), and no source file follows it for nvcc",
                    target.nvcc_flags.front()));
  }
  return target;
}

device::Machine enter_machine(const device::MachineSettings& settings) {
  device::Machine machine = device::make_machine(settings);
  export_settings(settings);
  replace_cuda_libraries();
  adapt_builds();
  return machine;
}

Command resolve(const Target& target, const device::Machine& machine) {
  if (target.inputs.empty()) return {locate(target.arguments.front()), target.arguments};
  // Programs look for their data beside argv[0], so it names a file beside the source.
  Command command{compile(target.nvcc_flags, target.inputs, machine.spec.architecture()),
                  {fs::path(target.inputs.front()).replace_extension()}};
  command.arguments.insert(command.arguments.end(), target.arguments.begin(), target.arguments.end());
  return command;
}

Command prepare(const Target& target, const device::Machine& machine) {
  Command command = resolve(target, machine);
  if (const std::optional<Binary> binary = Binary::open(command.program, command.arguments.front())) {
    binary->require_runnable(machine.spec.architecture());
    for (const std::string_view library : binary->libraries()) {
      if (needs_a_real_gpu(library)) print_diagnostic(describe_unusable_library(binary->name(), library));
    }
  }
  return command;
}

}  // namespace heddle::cli
