#include "support/unrunnable.h"

#include <fmt/core.h>

#include <array>
#include <optional>

namespace heddle {
namespace {

struct KnownPackage {
  std::string_view folder;
  std::string_view name;
  std::string_view advice;
};

constexpr std::string_view kUseTheDriver =
    "Numba, Triton, cuda.core and PyCUDA use the driver API, and work.";

constexpr std::array kKnownPackages = {
    KnownPackage{"cupy/", "CuPy", kUseTheDriver},
    KnownPackage{"cupy_backends/", "CuPy", kUseTheDriver},
    KnownPackage{"warp/", "NVIDIA Warp", "Its \"cpu\" device needs no GPU."},
    KnownPackage{"cuda/bindings/", "cuda.bindings.runtime", "cuda.bindings.driver and cuda.core work."},
    KnownPackage{"torch/", "PyTorch",
                 "Copies to and from the GPU work, and so do kernels of your own, such as Triton's. With "
                 "CUDA_VISIBLE_DEVICES\n  set to nothing, it finds no GPU."},
};

struct Package {
  std::string name;
  std::string_view file;  // below the folder of packages
  std::string_view advice;
};

std::optional<Package> package_of(std::string_view path) {
  for (const std::string_view packages : {"/site-packages/", "/dist-packages/"}) {
    const size_t start = path.rfind(packages);
    if (start == std::string_view::npos) continue;
    const std::string_view file = path.substr(start + packages.size());
    for (const KnownPackage& known : kKnownPackages) {
      if (file.starts_with(known.folder)) return Package{std::string(known.name), file, known.advice};
    }
    return Package{fmt::format("the Python package {}", file.substr(0, file.find_first_of("/."))), file,
                   "To use it here, build it from its sources under `heddle run -- COMMAND`."};
  }
  return std::nullopt;
}

}  // namespace

std::string describe_static_runtime(std::string_view holder) {
  if (const std::optional<Package> package = package_of(holder)) {
    return fmt::format(
        "{} has NVIDIA's CUDA runtime linked in statically, where Heddle cannot replace it, so it needs a "
        "real GPU.\n  The runtime is in {}.\n  {}",
        package->name, package->file, package->advice);
  }
  return fmt::format(
      "{} has NVIDIA's CUDA runtime linked in statically (nvcc's default), where Heddle cannot replace it.\n"
      "  Link it with `nvcc -cudart shared`, or in CMake with -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared, or\n"
      "  build it from clean under `heddle run -- COMMAND`. It will still run on a real GPU.",
      holder);
}

std::string describe_machine_code(std::string_view holder, unsigned architecture) {
  if (const std::optional<Package> package = package_of(holder)) {
    return fmt::format(
        "{} ships its kernels as machine code only, and Heddle runs PTX, so they need a real GPU.\n"
        "  They are in {}.\n  {}",
        package->name, package->file, package->advice);
  }
  return fmt::format(
      "{} holds only machine code, and Heddle runs PTX.\n"
      "  Build it under `heddle run -- COMMAND`, or give nvcc -arch=sm_{} (which embeds PTX too) or "
      "-lineinfo.\n"
      "  With clang, give --cuda-include-ptx=all.",
      holder, architecture);
}

}  // namespace heddle
