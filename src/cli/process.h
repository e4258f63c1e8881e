// Starting other programs, and the environment that they inherit.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.h"

namespace heddle::cli {

using Words = std::vector<std::string>;

// Heddle's own exit statuses are those of env(1), and so stand apart from most programs'.
inline constexpr int kOwnFailure = 125;
inline constexpr int kCannotExecute = 126;
inline constexpr int kNotFound = 127;

class CannotStart : public Error {
 public:
  CannotStart(const std::string& message, int exit_status) : Error(message), status(exit_status) {}
  int status;
};

struct Command {
  std::filesystem::path program;
  Words arguments;  // from argv[0]
  Words withheld_variables;
};

// A name with a slash is a path. Any other is looked for in PATH.
std::optional<std::filesystem::path> find_program(const std::string& name);

// Replaces this process, so that the program's signals and exit status need no passing on.
[[noreturn]] void become(const Command& command);

struct Ending {
  int status = 0;  // as a shell gives it: 128 and the signal's number, if there was one
  int signal = 0;
};

// Runs the command as a child that shares this process's streams, gets the signals sent to it, and dies with
// it. Calls `meanwhile` a few times a second.
Ending supervise(const Command& command, const std::function<void()>& meanwhile = [] {});

// Ends this process as the child ended. No destructor runs.
[[noreturn]] void end_as(Ending ending);

// Waits for the command, with its standard output in a file. Returns whether it exited with 0.
bool succeeds(const Command& command, const std::filesystem::path& output);

void set_variable(const char* name, const std::string& value);
// For variables that hold a list with colons between.
void prepend_to_variable(const char* name, const std::string& item);
void append_to_variable(const char* name, const std::string& item);

// A new folder that goes with this object, with all in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace heddle::cli
