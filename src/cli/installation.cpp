#include "cli/installation.h"

#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <vector>

#include "support/diagnostics.h"
#include "support/environment.h"

namespace heddle::cli {

namespace fs = std::filesystem;

namespace {

fs::path prefix() { return own_program().parent_path().parent_path(); }

// Where pip puts NVIDIA's nvcc when it installs Heddle under the same prefix.
std::vector<fs::path> compilers_from_pip() {
  std::vector<fs::path> compilers;
  for (const char* libraries : {"lib", "lib64"}) {
    std::error_code failure;
    for (const fs::path& python : fs::directory_iterator(prefix() / libraries, failure)) {
      if (!python.filename().string().starts_with("python")) continue;
      for (const char* packages : {"site-packages", "dist-packages"})
        compilers.push_back(python / packages / "nvidia/cu13/bin/nvcc");
    }
  }
  std::ranges::sort(compilers);
  return compilers;
}

}  // namespace

fs::path own_program() { return fs::read_symlink("/proc/self/exe"); }

// Once installed, the libraries have a folder of their own, where no other program's loader looks.
fs::path library_folder() {
  const fs::path lib = prefix() / "lib";
  return fs::is_directory(lib / "heddle") ? lib / "heddle" : lib;
}

void require_libraries() {
  const fs::path folder = library_folder();
  if (folder.string().find_first_of(":;") != std::string::npos) {
    throw Error(
        fmt::format("the loader cannot search {}, which has a colon or semicolon. Move Heddle elsewhere.",
                    folder.string()));
  }
  for (const char* library : kPreloadedLibraries) {
    if (fs::exists(folder / library)) continue;
    throw Error(fmt::format("{} is missing. Build or install Heddle again.", (folder / library).string()));
  }
}

std::optional<Toolkit> first_toolkit(std::span<const fs::path> compilers) {
  for (const fs::path& compiler : compilers) {
    std::error_code failure;
    const fs::path nvcc = fs::canonical(compiler, failure);
    if (failure) continue;
    for (const char* name : {"lib64", "lib"}) {
      const fs::path libraries = nvcc.parent_path().parent_path() / name;
      if (fs::exists(libraries / "libcudart.so.13", failure)) return Toolkit{nvcc, libraries};
    }
  }
  return std::nullopt;
}

std::optional<Toolkit> find_toolkit() {
  std::vector<fs::path> compilers;
  const std::string path = environment_variable("PATH").value_or("");
  for (const llvm::StringRef folder : llvm::split(path, ':'))
    compilers.push_back(fs::path(folder.str()) / "nvcc");
  compilers.push_back(fs::path(environment_variable("CUDA_HOME").value_or("/usr/local/cuda")) / "bin/nvcc");
  llvm::append_range(compilers, compilers_from_pip());
  compilers.emplace_back(HEDDLE_BUILD_NVCC);
  return first_toolkit(compilers);
}

Toolkit require_toolkit(const std::optional<Toolkit>& found) {
  if (found) return *found;
  throw Error(
      "no nvcc from CUDA 13 is in PATH or CUDA_HOME, and Heddle needs one to compile a source file.\n"
      "  Install Heddle's wheel with its [nvcc] extra, or run `make` in its source folder, which fetches "
      "one,\n"
      "  or set CUDA_HOME to a CUDA 13 toolkit.");
}

}  // namespace heddle::cli
