#include "cli/report_file.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "cli/compile.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const std::string& path, int error) {
  throw Error(fmt::format("cannot write {}: {}", path, std::strerror(error)));
}

}  // namespace

ReportFile::ReportFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("a report's file needs a name");
  if (fs::is_directory(path_)) fail_to_write(path_, EISDIR);
  // As in `--json app.cu other.cu` or `--json ./app input`, where the report's name was forgotten.
  if (is_compiler_input(path_) || (fs::is_regular_file(path_) && access(path_.c_str(), X_OK) == 0))
    throw Error(path_ + " is a source file or a program, so no report is written over it");
  const fs::path changed = fs::exists(path_) ? fs::path(path_) : fs::absolute(path_).parent_path() / "";
  if (access(changed.c_str(), W_OK) != 0) fail_to_write(path_, errno);
}

void ReportFile::write(std::string_view contents) const {
  std::ofstream file(path_, std::ios::binary);
  file << contents;
  file.close();
  if (!file) fail_to_write(path_, errno);
}

}  // namespace heddle::cli
