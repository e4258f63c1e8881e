// The keys of a device file: what each may hold, and which of CUDA's attributes it answers.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

namespace heddle::device {

inline constexpr int64_t kMinMemoryBytes = int64_t{1} << 20;
inline constexpr int64_t kMaxMemoryBytes = int64_t{1} << 40;

struct Timing;

struct SpecKey {
  enum class Kind : uint8_t { Number, Size, Flag, Real, SizeList };

  std::string_view name;  // "sm.count"
  Kind kind = Kind::Number;
  std::vector<int> attributes;  // the CUdevice_attribute of each element; more than one makes an array
  double least = 0;
  double most = std::numeric_limits<int>::max();
  void (*set_timing)(Timing&, std::span<const double>) = nullptr;  // for a key of the timing model
};

// Every key that holds figures. A device must have them all, of its own or inherited, but for the timing.
std::span<const SpecKey> spec_keys();

// The end of spec_keys().
std::vector<SpecKey> timing_keys();

}  // namespace heddle::device
