#include "cli/progress_line.h"

#include <unistd.h>

#include <iostream>

#include "support/diagnostics.h"

namespace heddle::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kTerminalDelay(2);
constexpr std::chrono::seconds kLogInterval(10);

constexpr const char* kEraseLine = "\033[K";
constexpr const char* kStopWrapping = "\033[?7l";
constexpr const char* kResumeWrapping = "\033[?7h";

}  // namespace

ProgressLine::ProgressLine()
    : is_terminal_(isatty(STDERR_FILENO) != 0),
      due_(Clock::now() + (is_terminal_ ? kTerminalDelay : kLogInterval)) {}

ProgressLine::~ProgressLine() {
  if (is_terminal_ && !shown_.empty()) std::cerr << kEraseLine;
}

void ProgressLine::update(const std::string& text) {
  if (Clock::now() < due_) return;
  if (text == shown_) return;
  shown_ = text;
  if (is_terminal_) {
    std::cerr << std::string(kStopWrapping) + "heddle: " + text + kEraseLine + kResumeWrapping + '\r';
  } else {
    print_diagnostic(text);
    due_ = Clock::now() + kLogInterval;
  }
}

}  // namespace heddle::cli
