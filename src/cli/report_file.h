// A file that a command is asked to write its report to.
#pragma once

#include <string>
#include <string_view>

namespace heddle::cli {

class ReportFile {
 public:
  // Throws Error now, and not after a long run, if it could not be written. What it holds is left alone.
  explicit ReportFile(std::string path);

  void write(std::string_view contents) const;

 private:
  std::string path_;
};

}  // namespace heddle::cli
