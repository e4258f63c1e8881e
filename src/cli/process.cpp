#include "cli/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "support/environment.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

std::vector<char*> argv_of(const Command& command) {
  std::vector<char*> argv;
  for (const std::string& argument : command.arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  return argv;
}

std::vector<char*> environment_of(const Command& command) {
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!llvm::is_contained(command.withheld_variables, llvm::StringRef(*entry).split('=').first)) {
      environment.push_back(*entry);
    }
  }
  environment.push_back(nullptr);
  return environment;
}

[[noreturn]] void fail_to_start(const Command& command, int error) {
  throw CannotStart(fmt::format("cannot run {}: {}", command.program.string(), std::strerror(error)),
                    error == ENOENT ? kNotFound : kCannotExecute);
}

// Unlike execve, this runs a script that has no #! line, as a shell would.
void execute(const Command& command) {
  execvpe(command.program.c_str(), argv_of(command).data(), environment_of(command).data());
}

// While it lasts, a child's end and the signals that are meant for the child wait to be taken.
class HeldSignals {
 public:
  HeldSignals() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
    sigemptyset(&held_);
    for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGPIPE})
      sigaddset(&held_, signal);
    sigprocmask(SIG_BLOCK, &held_, &before_);
  }
  ~HeldSignals() {
    while (take({})) {
    }
    release();
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  [[nodiscard]] std::optional<siginfo_t> take(timespec patience) const {
    siginfo_t signal{};
    return sigtimedwait(&held_, &signal, &patience) > 0 ? std::optional(signal) : std::nullopt;
  }

  void release() const {
    std::signal(SIGCHLD, on_child_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sighandler_t on_child_;
  sigset_t held_{};
  sigset_t before_{};
};

pid_t start_child(const Command& command, const HeldSignals& signals) {
  std::array<int, 2> failure{};  // a pipe, which carries errno or closes at the exec
  if (pipe2(failure.data(), O_CLOEXEC) != 0) fail_to_start(command, errno);
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals.release();
    execute(command);
    _exit(write(failure[1], &errno, sizeof errno) > 0 ? kCannotExecute : kOwnFailure);
  }
  int error = errno;
  close(failure[1]);
  const bool has_failed = child < 0 || read(failure[0], &error, sizeof error) > 0;
  close(failure[0]);
  if (has_failed) fail_to_start(command, error);
  return child;
}

// A terminal signals the child itself, and a broken pipe is this process's own.
bool is_to_be_passed_on(const siginfo_t& signal) {
  return signal.si_signo != SIGCHLD && signal.si_signo != SIGPIPE && signal.si_code != SI_KERNEL;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const std::string path = environment_variable("PATH").value_or("/usr/bin:/bin");
  for (const llvm::StringRef folder : llvm::split(path, ':')) {
    fs::path program = fs::path(folder.empty() ? "." : folder.str()) / name;
    if (llvm::sys::fs::can_execute(program.string())) return program;
  }
  return std::nullopt;
}

void become(const Command& command) {
  execute(command);
  fail_to_start(command, errno);
}

Ending supervise(const Command& command, const std::function<void()>& meanwhile) {
  const HeldSignals signals;
  const pid_t child = start_child(command, signals);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const std::optional<siginfo_t> signal = signals.take({.tv_sec = 0, .tv_nsec = 200'000'000});
    if (!signal) meanwhile();
    if (signal && is_to_be_passed_on(*signal)) kill(child, signal->si_signo);
  }
  if (WIFSIGNALED(status)) return {128 + WTERMSIG(status), WTERMSIG(status)};
  return {WEXITSTATUS(status)};
}

void end_as(Ending ending) {
  std::fflush(nullptr);
  if (ending.signal != 0) {
    prctl(PR_SET_DUMPABLE, 0);  // the core worth keeping is the child's
    std::signal(ending.signal, SIG_DFL);
    std::raise(ending.signal);
  }
  _exit(ending.status);
}

bool succeeds(const Command& command, const fs::path& output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  pid_t child = 0;
  const int error = posix_spawn(&child, command.program.c_str(), &actions, nullptr, argv_of(command).data(),
                                environment_of(command).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail_to_start(command, error);
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

void prepend_to_variable(const char* name, const std::string& item) {
  const auto old = environment_variable(name);
  set_variable(name, old ? item + ":" + *old : item);
}

void append_to_variable(const char* name, const std::string& item) {
  const auto old = environment_variable(name);
  if (old && llvm::is_contained(llvm::split(*old, ':'), item)) return;
  set_variable(name, old ? *old + ":" + item : item);
}

TemporaryFolder::TemporaryFolder() {
  llvm::SmallString<128> path;
  if (const std::error_code failure = llvm::sys::fs::createUniqueDirectory("heddle", path)) {
    throw Error(fmt::format("cannot make a temporary folder: {}. Set TMPDIR to a writable folder.",
                            failure.message()));
  }
  path_ = path.c_str();
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace heddle::cli
