#include "check/openmp.h"

#include <algorithm>

namespace heddle::check {
namespace {

// In the name of the function that holds the body of one of the program's regions.
constexpr std::string_view kRegionMark = "$_omp_";

}  // namespace

bool uses_openmp_runtime(const ptx::Module& module, const jit::KernelLayout& layout) {
  return std::ranges::any_of(
      layout.functions, [&](uint32_t index) { return module.functions[index].name == "gomp_nvptx_main"; });
}

bool is_of_openmp_runtime(std::string_view function) {
  if (function.find(kRegionMark) != std::string_view::npos) return false;
  return function.starts_with("gomp_") || function.starts_with("GOMP_") || function.starts_with("omp_");
}

bool is_in_openmp_runtime(std::span<const report::Frame> frames) {
  for (const report::Frame& frame : frames) {
    const std::string& name = frame.function;
    if (name.find(kRegionMark) != std::string::npos) return false;
    if (is_of_openmp_runtime(name)) return true;
  }
  return false;
}

}  // namespace heddle::check
