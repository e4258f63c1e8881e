// Most kernels of a test suite run for less time than it takes to compile them well. So a kernel starts as a
// draft: the least code that will do, from LLVM's quickest pipeline. The final code has the same frame and
// resumes wherever the draft yields, so it can take the draft's place in the middle of a launch.
#pragma once

#include <cstdint>

namespace heddle::jit {

enum class Tier : uint8_t { Draft, Final };

enum class Optimizing : uint8_t { WhenHot, Always, Never };

// From HEDDLE_OPTIMIZE. Throws Error.
Optimizing chosen_optimizing();

// A kernel is hot once its drafts have run for the sum of these: a fifth or so of what its final code costs.
inline constexpr int64_t kDraftNanoseconds = 2'000'000;
inline constexpr int64_t kDraftNanosecondsPerInstruction = 100'000;

}  // namespace heddle::jit
