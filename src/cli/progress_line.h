// Tells on standard error how a long run is going: in one line that is redrawn on a terminal, and elsewhere
// in a new line now and then.
#pragma once

#include <chrono>
#include <string>

namespace heddle::cli {

class ProgressLine {
 public:
  ProgressLine();
  ~ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;

  // Text that has not changed is not shown again, which leaves a program's prompt alone.
  void update(const std::string& text);

 private:
  bool is_terminal_;
  std::chrono::steady_clock::time_point due_;
  std::string shown_;
};

}  // namespace heddle::cli
