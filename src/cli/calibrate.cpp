#include "cli/calibrate.h"

#include <cuda.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <atomic>
#include <future>

#include "cli/installation.h"
#include "cli/nvcc.h"
#include "device/spec.h"
#include "support/cores.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestArchitecture = 75;
constexpr int kNewestArchitecture = 90;

struct Gpu {
  fs::path driver;
  int architecture = 0;
};

// Before the measuring, so that none of it is wasted.
void require_writable(const fs::path& file, bool may_replace) {
  if (fs::exists(file) && !fs::is_regular_file(file)) throw Error(file.string() + " is not a regular file");
  if (fs::exists(file) && !may_replace) {
    throw Error(file.string() + " exists. Name another file, or add --force to replace it.");
  }
  const fs::path folder = fs::absolute(file).parent_path();
  if (!file.has_filename() || !fs::is_directory(folder) || access(folder.c_str(), W_OK) != 0) {
    throw Error(
        fmt::format("cannot write `{}`: name a file in a folder that you may write to", file.string()));
  }
}

[[noreturn]] void reject_machine(std::string_view reason) {
  throw Error(
      fmt::format("calibrate measures a real NVIDIA GPU, and {}.\n"
                  "  Run it on a machine with one, and bring back the file that it writes.",
                  reason));
}

Gpu find_real_gpu() {
  void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver == nullptr) reject_machine("this machine has no NVIDIA driver (libcuda.so.1)");
  const auto initialize = reinterpret_cast<decltype(&cuInit)>(dlsym(driver, "cuInit"));
  const auto query = reinterpret_cast<decltype(&cuDeviceGetAttribute)>(dlsym(driver, "cuDeviceGetAttribute"));
  Dl_info library = {};
  if (query == nullptr || dladdr(reinterpret_cast<void*>(initialize), &library) == 0) {
    reject_machine("this machine's libcuda.so.1 is not a driver");
  }
  const fs::path path = library.dli_fname;
  if (fs::exists(fs::canonical(path).replace_filename(kPreloadedLibraries[0]))) {
    throw Error(
        "calibrate would measure Heddle itself here. Run it outside `heddle run`, and with none of "
        "Heddle's libraries in LD_LIBRARY_PATH or LD_PRELOAD.");
  }
  int major = 0;
  int minor = 0;
  CUresult status = initialize(0);
  if (status == CUDA_SUCCESS) status = query(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
  if (status == CUDA_SUCCESS) status = query(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
  if (status != CUDA_SUCCESS)
    reject_machine(fmt::format("the driver finds none (error {})", static_cast<int>(status)));

  const int architecture = major * 10 + minor;
  if (architecture < kOldestArchitecture || architecture > kNewestArchitecture) {
    throw Error(fmt::format("this GPU is sm_{}, and Heddle models sm_{} to sm_{}", architecture,
                            kOldestArchitecture, kNewestArchitecture));
  }
  return {path, architecture};
}

std::vector<fs::path> sources_in(const fs::path& folder, bool has_libraries) {
  if (!fs::is_directory(folder)) {
    throw Error(folder.string() + " is missing. Build or install Heddle again.");
  }
  std::vector<fs::path> sources;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path& path = entry.path();
    const bool is_source = path.extension() == ".cu" || path.extension() == ".cpp";
    if (is_source && (has_libraries || path.stem() != "libraries")) sources.push_back(path);
  }
  return sources;
}

// nvcc would compile the sources one after another.
bool all_succeed(const std::vector<Command>& commands) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < commands.size(); i = next++) {
      if (succeeds(commands[i], "/dev/null")) continue;
      next = commands.size();
      return false;
    }
    return true;
  };
  std::vector<std::future<bool>> workers(available_cores());
  for (std::future<bool>& worker : workers) worker = std::async(std::launch::async, work);
  return std::ranges::all_of(workers, [](std::future<bool>& worker) { return worker.get(); });
}

fs::path build(const Gpu& gpu, const Toolkit& toolkit, const TemporaryFolder& scratch) {
  const bool has_libraries =
      fs::exists(toolkit.libraries / "libcublas.so") && fs::exists(toolkit.libraries / "libcusolver.so");
  if (!has_libraries) print_diagnostic("the toolkit lacks cuBLAS or cuSOLVER, so their rates are left out");
  const fs::path folder = own_program().parent_path().parent_path() / "share/heddle/calibrate";
  const std::string target = fmt::format("-gencode=arch=compute_{0}{1},code=sm_{0}{1}", gpu.architecture,
                                         gpu.architecture == 90 ? "a" : "");
  fs::path program = scratch / "calibrate";
  Words link = {target,           "-o", program, "-L", gpu.driver.parent_path(), "-l:libcuda.so.1", "-L",
                toolkit.libraries};
  if (has_libraries) link.insert(link.end(), {"-lcublas", "-lcusolver"});

  std::vector<Command> compilations;
  for (const fs::path& source : sources_in(folder, has_libraries)) {
    const fs::path object = scratch / source.filename().replace_extension(".o");
    compilations.push_back(nvcc_command(toolkit.nvcc, {target, "-std=c++20", "-O2", "--extended-lambda", "-I",
                                                       folder, "-c", source, "-o", object}));
    link.push_back(object);
  }
  if (!all_succeed(compilations) || !succeeds(nvcc_command(toolkit.nvcc, link), "/dev/null")) {
    throw Error("nvcc could not build the microbenchmarks");
  }
  return program;
}

// All at once, so that a failure leaves the old file whole.
void keep(const fs::path& result, const fs::path& file) {
  const auto text = llvm::MemoryBuffer::getFile(result.string());
  llvm::Error failure =
      llvm::writeToOutput(fs::weakly_canonical(fs::absolute(file)).string(), [&](llvm::raw_ostream& out) {
        if (text) out << (*text)->getBuffer();
        return llvm::errorCodeToError(text.getError());
      });
  if (failure) throw Error("cannot write " + llvm::toString(std::move(failure)));
}

}  // namespace

void calibrate(const fs::path& file, bool may_replace) {
  require_writable(file, may_replace);
  const Gpu gpu = find_real_gpu();
  const Toolkit toolkit = require_toolkit();
  const TemporaryFolder scratch;
  print_diagnostic(fmt::format("building the microbenchmarks for sm_{}", gpu.architecture));
  const fs::path program = build(gpu, toolkit, scratch);

  const fs::path result = scratch / "device.toml";
  append_to_variable("LD_LIBRARY_PATH", toolkit.libraries);
  append_to_variable("PATH", toolkit.nvcc.parent_path());  // for ncu
  if (!succeeds({program, {program}}, result))
    throw Error("the microbenchmarks failed, so no file was written");
  const device::Spec spec = device::load_spec(result.string());
  require_writable(file, may_replace);
  keep(result, file);
  print_diagnostic(fmt::format("wrote {} for the {}. Name it with --device.", file.string(), spec.name));
}

}  // namespace heddle::cli
