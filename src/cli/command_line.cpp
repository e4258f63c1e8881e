#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "cli/calibrate.h"
#include "cli/check.h"
#include "cli/devices.h"
#include "cli/doctor.h"
#include "cli/examples.h"
#include "cli/nvcc.h"
#include "cli/preload/nvcc_hook.h"
#include "cli/profile.h"
#include "cli/target.h"
#include "device/shuffle.h"
#include "support/environment.h"

namespace heddle::cli {
namespace {

// Makes the usage line show the target, which CLI11 never sees.
class TargetHelp : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* /*app*/, std::string name) const override {
    return "Usage: " + name + " [OPTIONS] [NVCC FLAGS] FILE.cu... [--] [ARGUMENTS]\n       " + name +
           " [OPTIONS] [--] PROGRAM [ARGUMENTS]\n";
  }
};

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "heddle " HEDDLE_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(kExamples);
    add_shuffle_option(add_target_command("run", "Run a CUDA program, or a command and all that it starts",
                                          kRunExamples, [this] { run(); }));
    add_check_command();
    add_profile_command();
    add_target_command("doctor", "Say what this machine lacks, and what a program uses that Heddle lacks",
                       kDoctorExamples, [this] { status_ = doctor(settings_, target_) ? 0 : 1; });
    CLI::App* devices = app_.add_subcommand("devices", "List the built-in GPUs, or check device files");
    devices->add_option("device", device_names_, "A built-in device's name, or a device file");
    devices->footer(kDevicesExamples)->callback([this] { list_devices(device_names_); });
    add_calibrate_command();
  }

  int execute(const Words& words) {
    Words own_words = take_target(words);
    std::ranges::reverse(own_words);  // as CLI11 wants them
    try {
      app_.parse(own_words);
      if (app_.get_subcommands().empty()) throw CLI::CallForHelp();
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      throw Error(std::string(error.what()) + " (see --help)");
    }
    return status_;
  }

 private:
  // Adds a command that takes whatever `run` takes.
  CLI::App* add_target_command(const std::string& name, const std::string& purpose, const char* examples,
                               std::function<void()> action) {
    CLI::App* command = app_.add_subcommand(name, purpose)->footer(examples);
    const auto add_setting = [&](const char* option, const char* value_name,
                                 std::optional<device::Setting>& setting, const char* help) {
      const auto assign = [&setting, option](const std::string& value) { setting = {option, value}; };
      command->add_option_function<std::string>(option, assign, help)->type_name(value_name)->take_last();
    };
    add_setting("--device", "NAME|FILE", settings_.device,
                "The model of GPU (default: h100; see `heddle devices`)");
    const auto add_changes = [this](const Words& changes) {
      for (const std::string& change : changes) settings_.changes.push_back({"--set", change});
    };
    command
        ->add_option_function<Words>("--set", add_changes,
                                     "Change a figure of it, such as l2.size=25MiB (repeatable)")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    add_setting("--gpus", "N", settings_.gpus, "How many of them (default: 1)");
    add_setting("--memory", "SIZE", settings_.memory, "Memory of each, such as 4G (default: the model's)");
    add_setting("--threads", "N", settings_.threads, "Worker threads (default: the cores available)");
    add_setting("--tensor-math", "exact|host", settings_.tensor_math,
                "Tensor cores give the card's bits (default), or faster IEEE sums");
    command->add_flag_callback(
        "--one-arch", [] { set_variable(kOneArchitectureVariable, "1"); },
        "Builds compile only the architecture that suits the device, to save time");
    command->formatter(std::make_shared<TargetHelp>())->callback(std::move(action));
    target_commands_[name] = command;
    return command;
  }

  static void add_shuffle_option(CLI::App* command) {
    const auto assign = [](const std::string& seed) {
      set_variable(device::kShuffleVariable, std::to_string(device::parse_seed("--shuffle", seed)));
    };
    command
        ->add_option_function<std::string>(
            "--shuffle", assign, "Run blocks, warps and streams in an order that this number decides")
        ->type_name("SEED")
        ->take_last();
  }

  void add_check_command() {
    CLI::App* command =
        add_target_command("check", "Run it, and find the bugs that a GPU hides", kCheckExamples,
                           [this] { end_as(check(settings_, required_target("check"), check_)); });
    const auto add_list = [&](const char* option, const char* value_name, Words& values, const char* help) {
      command->add_option(option, values, help)->type_name(value_name)->allow_extra_args(false);
    };
    add_shuffle_option(command);
    command->add_option("--json", check_.json, "Write the findings as JSON")->type_name("FILE");
    command->add_option("--sarif", check_.sarif, "Write the findings as SARIF 2.1.0")->type_name("FILE");
    add_list("--only", "KINDS|kernel:NAME", check_.only,
             "Report only these, such as race,leak or kernel:scan*");
    add_list("--skip", "KINDS|kernel:NAME", check_.skip, "Do not report these");
    add_list("--suppressions", "FILE", check_.suppressions, "Do not report the findings that it describes");
  }

  void add_profile_command() {
    CLI::App* command =
        add_target_command("profile", "Run it, and predict the GPU's times and counters", kProfileExamples,
                           [this] { end_as(profile(settings_, required_target("profile"), profile_)); });
    const auto add = [&](const char* option, const char* value_name, auto& value, const char* help) {
      return command->add_option(option, value, help)->type_name(value_name);
    };
    add("--html", "FILE", profile_.html, "Write a page with the timeline, charts and annotated source");
    add("--json", "FILE", profile_.json, "Write every launch's metrics as JSON");
    add("--csv", "FILE", profile_.csv, "Write every launch's metrics as a table");
    add("--trace", "FILE", profile_.trace, "Write the timeline for Perfetto");
    add("--kernel", "REGEX", profile_.kernel, "Report only the kernels whose name has a match");
    add("--caches", "cold|warm", profile_.caches,
        "Each kernel starts with empty caches (default), or what is left")
        ->check(CLI::IsMember({"cold", "warm"}).description(""));
    command->add_flag("--every-launch", profile_.every_launch,
                      "Model even the launches that repeat steadily");
    CLI::Option* baseline =
        add("--baseline", "FILE", profile_.baseline, "Compare with an earlier --json file");
    add("--fail-above", "N%", profile_.fail_above, "Exit with 1 if a time has grown by more")
        ->needs(baseline);
  }

  void add_calibrate_command() {
    CLI::App* command =
        app_.add_subcommand("calibrate", "Measure this machine's real GPU, and write its device file");
    const CLI::Option* file = command->add_option("file", "The device file to write")->required();
    const CLI::Option* force = command->add_flag("--force")->description("Replace it if it exists");
    command->footer(kCalibrateExamples)->callback([=] {
      calibrate(file->as<std::string>(), force->as<bool>());
    });
  }

  // Keeps the words that describe the target, and returns the rest.
  Words take_target(const Words& words) {
    if (words.empty() || !target_commands_.contains(words.front())) return words;
    const CLI::App* command = target_commands_.at(words.front());
    const auto arity = [&](const std::string& name) -> std::optional<size_t> {
      const CLI::Option* option = name.starts_with('-') ? command->get_option_no_throw(name) : nullptr;
      if (option == nullptr) return std::nullopt;
      return option->get_items_expected_min();
    };
    Words own_words = {words.front()};
    target_ = split_command_line(Words(words.begin() + 1, words.end()), arity, own_words);
    return own_words;
  }

  [[nodiscard]] const Target& required_target(const std::string& command) const {
    if (target_.empty())
      throw Error(command + " needs a .cu file, a program or a command (see `heddle " + command +
                  " --help`)");
    return target_;
  }

  void run() const {
    const Target& target = required_target("run");
    become(prepare(target, enter_machine(settings_)));
  }

  CLI::App app_{"Heddle runs CUDA programs on a machine with no GPU.\n", "heddle"};
  std::map<std::string, const CLI::App*> target_commands_;
  device::MachineSettings settings_ = device::settings_from_environment();
  Target target_;
  CheckOptions check_;
  ProfileOptions profile_;
  Words device_names_;
  int status_ = 0;
};

// See preload/nvcc_hook.h.
[[noreturn]] void become_adapted_nvcc(const std::string& nvcc, const Words& words) {
  unsetenv(kAdaptedNvccVariable);
  const unsigned architecture = device::machine_from_environment().spec.architecture();
  Words arguments = with_flags_from_environment(words);
  if (environment_variable(kOneArchitectureVariable) == "1")
    arguments = keep_one_architecture(arguments, architecture);
  become(nvcc_command(nvcc, adapt_nvcc_arguments(arguments, architecture)));
}

}  // namespace

int run_command_line(const Words& words) try {
  if (const auto nvcc = environment_variable(kAdaptedNvccVariable)) become_adapted_nvcc(*nvcc, words);
  return CommandLine().execute(words);
} catch (const CannotStart& error) {
  print_diagnostic(error.what());
  return error.status;
} catch (const std::exception& error) {
  print_diagnostic(error.what());
  return kOwnFailure;
}

}  // namespace heddle::cli
