// Turning any nvcc command into one whose output runs on Heddle, and still on a real GPU.
#pragma once

#include <filesystem>

#include "cli/process.h"

namespace heddle::cli {

// The same build, but with the shared runtime, PTX for every target, and source lines. `architecture`
// is the device's, which -arch=native means.
Words adapt_nvcc_arguments(const Words& arguments, unsigned architecture);

// Set to 1 to have builds pass through keep_one_architecture.
inline constexpr const char* kOneArchitectureVariable = "HEDDLE_ONE_ARCH";

// The same build, but for only one of its architectures: the newest that the device can run, or else the
// oldest.
Words keep_one_architecture(const Words& arguments, unsigned architecture);

// Whether the arguments say what GPU to compile for.
bool names_a_target(const Words& arguments);

// The arguments, between those in NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
Words with_flags_from_environment(const Words& arguments);

// The command that runs nvcc with exactly these arguments, whatever the environment holds.
Command nvcc_command(const std::filesystem::path& nvcc, const Words& arguments);

}  // namespace heddle::cli
