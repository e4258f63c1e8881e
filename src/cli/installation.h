// Where Heddle's own files are, and the CUDA toolkit.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>

namespace heddle::cli {

// Loaded into every process of a run, so each is tiny. All but the last are links to the faces, such as
// libcudart.so.13: under those names, a program's DT_RPATH would lead the loader to NVIDIA's.
inline constexpr std::array kPreloadedLibraries = {"libheddle_cudart.so",   "libheddle_cuda.so",
                                                   "libheddle_cublas.so",   "libheddle_cublasLt.so",
                                                   "libheddle_cusolver.so", "libheddle_nvcc.so"};

std::filesystem::path own_program();
std::filesystem::path library_folder();

// Throws Error, with the remedy, if the loader could not use the libraries in library_folder().
void require_libraries();

struct Toolkit {
  std::filesystem::path nvcc;
  std::filesystem::path libraries;
};

// The first of these that is the nvcc of a CUDA 13 toolkit.
std::optional<Toolkit> first_toolkit(std::span<const std::filesystem::path> compilers);

// Looks in PATH, then CUDA_HOME (or else /usr/local/cuda), then among the packages that pip installed with
// Heddle, then where Heddle's build found one.
std::optional<Toolkit> find_toolkit();

// Throws Error, with the remedy, if there is none.
Toolkit require_toolkit(const std::optional<Toolkit>& found = find_toolkit());

}  // namespace heddle::cli
