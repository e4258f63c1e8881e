// From one PTX function to native code, through the disk cache.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "device/routine.h"
#include "jit/analysis/subject.h"
#include "jit/tier.h"

namespace heddle::jit {

// It stays loaded for as long as the process lives.
struct NativeRoutine {
  device::Routine::Code* code = nullptr;
  // A FrameLayout; then, for each resume point and one more, where its live scalars start; then those.
  const uint32_t* description = nullptr;
  Tier tier = Tier::Final;

  [[nodiscard]] device::FrameLayout frame() const;
  [[nodiscard]] std::span<const uint32_t> live_scalars(uint32_t resume_point) const;
};

// `identity` covers all of the subject. Throws Unsupported.
NativeRoutine compile(const Subject& subject, const std::string& identity, Tier tier);

// Whether the final code is to be had without compiling.
bool is_cached(const std::string& identity);

}  // namespace heddle::jit
